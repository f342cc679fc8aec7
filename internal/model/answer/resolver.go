package answer

import (
	"fmt"
	"net/netip"
	"slices"

	"github.com/eksaudit/eksaudit/internal/model"
	"github.com/eksaudit/eksaudit/internal/model/edit"
	"github.com/eksaudit/eksaudit/shared/config"
	"github.com/eksaudit/eksaudit/shared/snapshot"
)

const dnsPort = 53

// isResolver reports whether an end is the VPC's own DNS server, two addresses into one of its ranges.
func (q asker) isResolver(text string) bool {
	return text == "fd00:ec2::253" || slices.ContainsFunc(q.Network.VPC.Value.CIDRs, func(block netip.Prefix) bool {
		return block.Addr().Is4() && block.Addr().Next().Next().String() == text
	})
}

// toResolver asks no group and no ACL, since none applies to that server.
func (f flow) toResolver(asked config.Flow) (Answer, error) {
	var t tally
	from, err := f.locate(&t, asked.From)
	if err != nil {
		return Answer{}, err
	}
	switch support, vpc := f.Network.DNSSupport, f.Cluster.VPCID; {
	case from.outside:
		t.block(Route, vpc, because("The VPC's DNS server answers only from within the VPC.", "Ask an inbound endpoint of Route 53 Resolver."))
	case support.State != snapshot.Present:
		t.unknown("whether the VPC's DNS server is on is unknown: " + support.Why())
	case support.Value:
		t.allow(Route, vpc, "The VPC's DNS server is on, and security groups and network ACLs do not apply to it.")
		t.leaveOut("Route 53 Resolver's rules and DNS Firewall")
	default:
		t.block(Route, vpc, model.Fault{Detail: []string{"The VPC's DNS server is off."}, Fix: model.Fix{Advice: "Turn it on:", Edits: []edit.Edit{edit.EnableDNS{VPCID: vpc}}}})
	}
	sentence := func(can string) string {
		return fmt.Sprintf("%s %s reach the VPC's DNS server, %s, on %s", from.name, can, asked.To, f.port)
	}
	return f.answer(&t, sentence("can"), sentence("cannot")), nil
}
