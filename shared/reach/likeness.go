package reach

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Likeness gives each end a key, such that ends with the same key fare the same in ThroughGroups
// towards and from any other of these ends, on these ports. That saves asking about every pair.
// It says nothing of an end's flow to itself.
func (n *Network) Likeness(ends []End, ports []Port, ipv6 bool) []string {
	carriers := map[string]int{}
	for _, end := range ends {
		for _, id := range end.GroupIDs {
			carriers[id]++
		}
	}
	// A rule tells ends apart only by naming a group that another end carries.
	named := map[string]bool{}
	byAddresses := map[string]*allowance{}
	keys := make([]strings.Builder, len(ends))
	for i, end := range ends {
		for _, port := range ports {
			for _, direction := range []Direction{Ingress, Egress} {
				allowed := n.allowance(end.GroupIDs, direction, port, ipv6)
				peers := slices.DeleteFunc(slices.Sorted(maps.Keys(allowed.byGroup)), func(id string) bool {
					return carriers[id] == 0 || carriers[id] == 1 && slices.Contains(end.GroupIDs, id)
				})
				for _, id := range peers {
					named[id] = true
				}
				addresses := fmt.Sprint(allowed.addresses.Ranges(), allowed.hosts())
				byAddresses[addresses] = allowed
				fmt.Fprintln(&keys[i], peers, addresses, allowed.whyUnknown)
			}
		}
	}
	// Subnets tell ends apart only where some address rules take in one end's and not the other's.
	for _, addresses := range slices.Sorted(maps.Keys(byAddresses)) {
		for i, end := range ends {
			covered := n.cover(byAddresses[addresses], end)
			fmt.Fprintln(&keys[i], covered.verdict, covered.byAddress, covered.whyUnknown)
		}
	}
	likeness := make([]string, len(ends))
	for i, end := range ends {
		fmt.Fprintln(&keys[i], slices.DeleteFunc(slices.Clone(end.GroupIDs), func(id string) bool { return !named[id] }))
		likeness[i] = keys[i].String()
	}
	return likeness
}

// hosts lists the single addresses that the rules name, which decide Gap.ByAddress.
func (a *allowance) hosts() []string {
	var hosts []string
	for _, rule := range a.byAddress {
		if rule.prefix.IsSingleIP() {
			hosts = append(hosts, rule.prefix.String())
		}
	}
	slices.Sort(hosts)
	return hosts
}
