package reach_test

import (
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	audit "github.com/eksaudit/eksaudit/internal/model"
	"github.com/eksaudit/eksaudit/internal/model/answer"
	"github.com/eksaudit/eksaudit/shared/config"
	"github.com/eksaudit/eksaudit/shared/reach"
	"github.com/eksaudit/eksaudit/shared/snapshot"
)

// drawVPC varies one or two layers and leaves the others open, so that a flow has a fair chance.
func drawVPC(t *rapid.T, blocks [][]netip.Prefix, routes snapshot.Network) snapshot.Network {
	vpc, groups := routes, drawGroups(t, blocks)
	vpc.Groups, vpc.ACLs = groups.Groups, drawACLs(t, blocks).ACLs
	if _, has := vpc.PrefixLists["pl-own"]; !has {
		vpc.PrefixLists["pl-own"] = groups.PrefixLists["pl-own"]
	}
	all := snapshot.Rule{Traffic: anyTraffic, CIDR: everywhere[0]}
	for i := range vpc.Groups.Items {
		if group := &vpc.Groups.Items[i]; oneIn(t, 2) {
			group.Ingress, group.Egress = append(group.Ingress, all), append(group.Egress, all)
		}
		vpc.Groups.Items[i].VPCID = "vpc-1"
	}
	return vpc
}

// drawHost adds an interface, and gives the packets' view of it.
func drawHost(t *rapid.T, vpc *snapshot.Network) (host, []string) {
	free := slices.DeleteFunc(model{*vpc}.hosts(subnetIDs, false), func(h host) bool { return len(vpc.Interfaces.Of(h.address.String()).Items) > 0 })
	at, groups := pick(t, free...), slices.Compact([]string{pick(t, groupIDs...), pick(t, groupIDs...)})
	vpc.Interfaces.Others = snapshot.All(append(vpc.Interfaces.Others.Items, snapshot.Interface{
		ID: fmt.Sprintf("eni-%08d", len(vpc.Interfaces.Others.Items)), SubnetID: at.subnetID, GroupIDs: groups, Addresses: []netip.Addr{at.address}, Public: true,
	})...)
	return at, groups
}

// ask is eksaudit reach.
func ask(t *rapid.T, s *snapshot.Snapshot, from, to string, port reach.Port) reach.Verdict {
	reply, err := answer.To(audit.NewAudit(s, nil, config.Default()), config.Expectation{Reach: &config.Flow{From: from, To: to, Port: port.Number, Protocol: port.ProtocolName()}})
	if err != nil {
		t.Fatal(err)
	}
	return map[answer.Verdict]reach.Verdict{answer.Yes: reach.Open, answer.No: reach.Blocked, answer.Unknown: reach.Unknown}[reply.Verdict]
}

// connects sends one connection through all three layers.
func (a aclTrial) connects(from, to host, fromGroups, toGroups []string, port reach.Port) reach.Verdict {
	verdict := openIf(a.admits(a.groupRules(fromGroups, reach.Egress), port, to.address, toGroups) && a.admits(a.groupRules(toGroups, reach.Ingress), port, from.address, fromGroups))
	if from.subnetID == to.subnetID {
		return verdict
	}
	for _, route := range []snapshot.Route{a.routeFor(from.subnetID, to.address), a.routeFor(to.subnetID, from.address)} {
		if route.Blackhole {
			return reach.Blocked
		} else if route.Target != "local" {
			verdict = max(verdict, reach.Unknown)
		}
	}
	return max(verdict, a.fate(exchange(edge{from.subnetID, reach.Egress, to.address}, port, linuxPorts)...),
		a.fate(exchange(edge{to.subnetID, reach.Ingress, from.address}, port, linuxPorts)...))
}

func TestAQuestionBetweenTwoAddressesAgreesWithPackets(t *testing.T) {
	property(t, definite, func(t *rapid.T) reach.Verdict {
		vpc, port := drawVPC(t, innerBlocks, drawInnerRoutes(t)), pick(t, ports...)
		from, fromGroups := drawHost(t, &vpc)
		to, toGroups := drawHost(t, &vpc)
		got := ask(t, &snapshot.Snapshot{Network: vpc}, from.address.String(), "eni-00000001", port)
		agree(t, "the question", got, newACLTrial(vpc).connects(from, to, fromGroups, toGroups, port))
		return got
	})
}

// Nodes may get any address of their subnets. Where only some of those pass, the answer may be unknown.
func TestAQuestionAboutNodesAgreesWithPackets(t *testing.T) {
	property(t, definite, func(t *rapid.T) reach.Verdict {
		vpc, port := drawVPC(t, innerBlocks, drawInnerRoutes(t)), pick(t, ports...)
		to, toGroups := drawHost(t, &vpc)
		s := &snapshot.Snapshot{Network: vpc, Cluster: snapshot.Cluster{PrimaryGroupID: pick(t, groupIDs...)}}
		subnets := slices.Compact([]string{pick(t, subnetIDs...), pick(t, subnetIDs...)})
		s.Compute.FargateProfiles = snapshot.All(snapshot.FargateProfile{Name: "web", SubnetIDs: subnets})
		trial, fates := newACLTrial(vpc), map[reach.Verdict]bool{}
		for _, from := range trial.hosts(subnets, false) {
			fates[trial.connects(from, to, []string{s.Cluster.PrimaryGroupID}, toGroups, port)] = true
		}
		got := ask(t, s, "nodes/web", to.address.String(), port)
		if got != reach.Unknown || len(fates) == 1 {
			agree(t, "the question", got, slices.Max(slices.Collect(maps.Keys(fates))))
		}
		return got
	})
}

func TestAQuestionAboutAPublicAddressAgreesWithPackets(t *testing.T) {
	property(t, definite, func(t *rapid.T) reach.Verdict {
		vpc, port := drawVPC(t, outerBlocks, drawOuterRoutes(t)), pick(t, ports...)
		// The packets pass S3's route over, so no address of S3's is asked about.
		to := pick(t, netip.MustParseAddr("52.1.0.1"), netip.MustParseAddr("3.0.0.1"), netip.MustParseAddr("205.0.0.1"))
		from, groups := drawHost(t, &vpc)
		trial := newACLTrial(vpc)
		want, path := trial.leave(from.subnetID, to)
		want = max(want, openIf(trial.admits(trial.groupRules(groups, reach.Egress), port, to, nil)))
		natSubnet := ""
		if len(path) > 2 && strings.HasPrefix(path[1], "nat-") {
			natSubnet = path[2]
		}
		if natSubnet != from.subnetID {
			want = max(want, trial.fate(exchange(edge{from.subnetID, reach.Egress, to}, port, linuxPorts)...))
		}
		if natSubnet != "" && natSubnet != from.subnetID {
			want = max(want, trial.fate(exchange(edge{natSubnet, reach.Ingress, from.address}, port, linuxPorts)...))
		}
		if natSubnet != "" {
			want = max(want, trial.fate(exchange(edge{natSubnet, reach.Egress, to}, port, natPorts)...))
		}
		got := ask(t, &snapshot.Snapshot{Network: vpc}, from.address.String(), to.String(), port)
		agree(t, "the question", got, want)
		return got
	})
}
