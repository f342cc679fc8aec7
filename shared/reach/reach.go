// Package reach answers whether traffic can pass in a VPC, and names the rule that decides it.
//
// Each layer (security groups, network ACLs, routes) is asked on its own, so that a layer that
// could not be read does not affect the others. A flow is open only if it passes for every address
// that its two ends may have.
package reach

import (
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"go4.org/netipx"

	"github.com/eksaudit/eksaudit/shared/snapshot"
)

// Verdict is an answer's yes, no or unknown.
type Verdict int

// The verdicts, from best to worst: a flow's verdict is the worst of its parts'.
const (
	Open Verdict = iota + 1
	Unknown
	Blocked
)

// Port is one TCP or UDP port.
type Port struct {
	Protocol snapshot.Protocol
	Number   int
}

// TCP is a TCP port.
func TCP(number int) Port { return Port{snapshot.TCP, number} }

// UDP is a UDP port.
func UDP(number int) Port { return Port{snapshot.UDP, number} }

// ProtocolName is the protocol as the AWS CLI spells it.
func (p Port) ProtocolName() string {
	if p.Protocol == snapshot.UDP {
		return "udp"
	}
	return "tcp"
}

func (p Port) String() string {
	return strings.ToUpper(p.ProtocolName()) + " " + strconv.Itoa(p.Number)
}

func (p Port) within(traffic snapshot.Traffic) bool {
	return traffic.Protocol == snapshot.AnyProtocol ||
		traffic.Protocol == p.Protocol && traffic.From <= p.Number && p.Number <= traffic.To
}

// End is one side of a flow: interfaces that carry all these groups, in any of these subnets.
type End struct {
	GroupIDs  []string
	SubnetIDs []string
	// Address, if set, is the only one that the end has. Its subnet is still listed, unless it is outside the VPC.
	Address netip.Addr
}

// Flow is connections from one end to some ports of the other.
type Flow struct {
	From, To End
	Ports    []Port
	IPv6     bool
}

// Direction is a side of a group's or an ACL's rules.
type Direction string

// The directions.
const (
	Ingress Direction = "ingress"
	Egress  Direction = "egress"
)

// Network answers questions about one VPC. It remembers its work, so is not for concurrent use.
type Network struct {
	facts   snapshot.Network
	subnets map[string]*snapshot.Subnet
	groups  map[string]*snapshot.SecurityGroup
	tables  map[string]*snapshot.RouteTable // by subnet; the main table is under ""
	acls    map[string]*snapshot.ACL        // by subnet
	public  *netipx.IPSet

	allowances map[allowanceKey]*allowance
	crossings  map[crossing]ACLAnswer
	openPorts  map[openPort]bool
	exits      map[string]Exit // by table
}

// New indexes a VPC.
func New(facts snapshot.Network) *Network {
	n := &Network{
		facts:      facts,
		subnets:    map[string]*snapshot.Subnet{},
		groups:     map[string]*snapshot.SecurityGroup{},
		tables:     map[string]*snapshot.RouteTable{},
		acls:       map[string]*snapshot.ACL{},
		public:     publicAddresses(facts.VPC.Value),
		allowances: map[allowanceKey]*allowance{},
		crossings:  map[crossing]ACLAnswer{},
		openPorts:  map[openPort]bool{},
		exits:      map[string]Exit{},
	}
	for i, subnet := range facts.Subnets.Items {
		n.subnets[subnet.ID] = &facts.Subnets.Items[i]
	}
	for i, group := range facts.Groups.Items {
		n.groups[group.ID] = &facts.Groups.Items[i]
	}
	for i, table := range facts.RouteTables.Items {
		if table.Main {
			n.tables[""] = &facts.RouteTables.Items[i]
		}
		for _, association := range table.Associations {
			if association.SubnetID != "" {
				n.tables[association.SubnetID] = &facts.RouteTables.Items[i]
			}
		}
	}
	for i, acl := range facts.ACLs.Items {
		for _, association := range acl.Associations {
			n.acls[association.SubnetID] = &facts.ACLs.Items[i]
		}
	}
	return n
}

// Subnet finds a subnet of the VPC.
func (n *Network) Subnet(id string) snapshot.Fact[*snapshot.Subnet] {
	return lookUp(n.subnets, id, n.facts.Subnets)
}

// ACL finds the network ACL that a subnet is under; nil if that is unknown.
func (n *Network) ACL(subnetID string) *snapshot.ACL { return n.acls[subnetID] }

// Group finds a security group.
func (n *Network) Group(id string) snapshot.Fact[*snapshot.SecurityGroup] {
	return lookUp(n.groups, id, n.facts.Groups)
}

func lookUp[T any](index map[string]*T, id string, list snapshot.List[T]) snapshot.Fact[*T] {
	switch item := index[id]; {
	case item != nil:
		return snapshot.Known(item)
	case list.Complete:
		return snapshot.Gone[*T]()
	default:
		return snapshot.Unread[*T](list.Why())
	}
}

func appendNew[T comparable](items []T, item T) []T {
	if slices.Contains(items, item) {
		return items
	}
	return append(items, item)
}
