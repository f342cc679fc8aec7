package stock

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/eksaudit/eksaudit/shared/snapshot"
)

// The VPC's addresses, and its NAT gateway's public one.
const (
	VPCCIDR    = "10.0.0.0/16"
	Anywhere   = "0.0.0.0/0"
	NATAddress = "203.0.113.20"
)

// AllTraffic is every protocol and port.
var AllTraffic = snapshot.Traffic{Protocol: snapshot.AnyProtocol}

// TCP is one TCP port, or a range of two.
func TCP(ports ...int) snapshot.Traffic {
	return snapshot.Traffic{Protocol: snapshot.TCP, From: ports[0], To: ports[len(ports)-1]}
}

// UDP is one UDP port.
func UDP(port int) snapshot.Traffic {
	return snapshot.Traffic{Protocol: snapshot.UDP, From: port, To: port}
}

func (c *Cluster) buildNetwork() {
	c.Cluster.VPCID, c.InternetGateway, c.NATGateway = c.ID("vpc", ""), c.ID("igw", ""), c.ID("nat", "")
	c.Network = snapshot.Network{
		VPC:              snapshot.Known(snapshot.VPC{ID: c.Cluster.VPCID, OwnerID: Account, CIDRs: []netip.Prefix{netip.MustParsePrefix(VPCCIDR)}, DHCPOptionsID: c.ID("dopt", "")}),
		DHCPOptions:      snapshot.Known(snapshot.DHCPOptions{ID: c.ID("dopt", ""), DNSServers: []string{"AmazonProvidedDNS"}}),
		HostedZones:      snapshot.All[string](),
		DNSSupport:       snapshot.Known(true),
		DNSHostnames:     snapshot.Known(true),
		Subnets:          snapshot.All[snapshot.Subnet](),
		Groups:           snapshot.All[snapshot.SecurityGroup](),
		RouteTables:      snapshot.All[snapshot.RouteTable](),
		InternetGateways: snapshot.All(c.InternetGateway),
		Endpoints:        snapshot.All[snapshot.Endpoint](),
		LoadBalancers:    snapshot.All[snapshot.LoadBalancer](),
		PrefixLists:      map[string]snapshot.Fact[snapshot.PrefixList]{},
	}
	open := func() []snapshot.ACLEntry {
		return []snapshot.ACLEntry{{Traffic: AllTraffic, Number: 100, Allow: true, CIDR: netip.MustParsePrefix(Anywhere)}}
	}
	c.Network.ACLs = snapshot.All(snapshot.ACL{ID: c.ID("acl", "default"), Default: true, Ingress: open(), Egress: open()})
	c.Table(c.AddTable("main", "")).Main = true
	c.PublicTable, c.PrivateTable = c.AddTable("public", c.InternetGateway), c.AddTable("private", c.NATGateway)
	for i, zone := range []string{"a", "b"} {
		c.PublicSubnets = append(c.PublicSubnets, c.AddSubnet(i, zone, c.PublicTable, snapshot.Tags{snapshot.PublicRoleTag: "1"}))
		c.PrivateSubnets = append(c.PrivateSubnets, c.AddSubnet(10+i, zone, c.PrivateTable, snapshot.Tags{snapshot.InternalRoleTag: "1"}))
	}
	c.Network.NATGateways = snapshot.All(snapshot.NATGateway{
		ID: c.NATGateway, State: "available", SubnetID: c.PublicSubnets[0], PublicIPs: []netip.Addr{netip.MustParseAddr(NATAddress)},
	})
}

func (c *Cluster) buildGroups() {
	c.AddGroup("default", nil)
	primary := c.AddGroup("eks-cluster-sg-"+c.Cluster.Name, snapshot.Tags{c.Cluster.Tag(): "owned"})
	c.Admit(primary, AllTraffic, primary)
	c.PlaneGroup = c.AddGroup("control-plane", nil)
	c.NodeGroup = c.AddGroup("nodes", snapshot.Tags{c.Cluster.Tag(): "owned"})
	c.Cluster.PrimaryGroupID, c.Cluster.ExtraGroupIDs = primary, []string{c.PlaneGroup}

	c.Group(c.PlaneGroup).Egress = nil
	c.Admit(c.PlaneGroup, TCP(443), c.NodeGroup)
	for _, port := range []int{443, 9443, 10250, 10251} {
		c.Admit(c.NodeGroup, TCP(port), c.PlaneGroup)
	}
	for _, traffic := range []snapshot.Traffic{TCP(53), UDP(53), TCP(1025, 65535)} {
		c.Admit(c.NodeGroup, traffic, c.NodeGroup)
	}
}

// AddTable adds a route table whose default route goes to the target, if there is one.
func (c *Cluster) AddTable(label, target string) string {
	table := snapshot.RouteTable{ID: c.ID("rtb", label), Routes: []snapshot.Route{{CIDR: netip.MustParsePrefix(VPCCIDR), Target: "local"}}}
	if target != "" {
		table.Routes = append(table.Routes, snapshot.Route{CIDR: netip.MustParsePrefix(Anywhere), Target: target})
	}
	c.Network.RouteTables.Items = append(c.Network.RouteTables.Items, table)
	return table.ID
}

// AddSubnet adds 10.0.octet.0/24 in zone a, b or c, under the default ACL.
func (c *Cluster) AddSubnet(octet int, zone, tableID string, tags snapshot.Tags) string {
	id := c.ID("subnet", fmt.Sprint(octet))
	if tags == nil {
		tags = snapshot.Tags{}
	}
	c.Network.Subnets.Items = append(c.Network.Subnets.Items, snapshot.Subnet{
		ID: id, Zone: Region + zone, IPv4: netip.MustParsePrefix(fmt.Sprintf("10.0.%d.0/24", octet)), FreeAddresses: 240, Tags: tags,
	})
	table, acl := c.Table(tableID), &c.Network.ACLs.Items[0]
	table.Associations = append(table.Associations, snapshot.Association{ID: c.ID("rtbassoc", id), SubnetID: id})
	acl.Associations = append(acl.Associations, snapshot.Association{ID: c.ID("aclassoc", id), SubnetID: id})
	return id
}

// AddGroup adds a security group as EC2 makes it: nothing in, everything out.
func (c *Cluster) AddGroup(name string, tags snapshot.Tags) string {
	id := c.ID("sg", name)
	c.Network.Groups.Items = append(c.Network.Groups.Items, snapshot.SecurityGroup{
		ID: id, Name: name, VPCID: c.Cluster.VPCID, Tags: tags, Egress: []snapshot.Rule{Rule(AllTraffic, Anywhere)},
	})
	return id
}

// Rule allows traffic with a group, a prefix list or a CIDR.
func Rule(traffic snapshot.Traffic, peer string) snapshot.Rule {
	switch {
	case strings.HasPrefix(peer, "sg-"):
		return snapshot.Rule{Traffic: traffic, GroupID: peer}
	case strings.HasPrefix(peer, "pl-"):
		return snapshot.Rule{Traffic: traffic, PrefixListID: peer}
	}
	return snapshot.Rule{Traffic: traffic, CIDR: netip.MustParsePrefix(peer)}
}

// Admit adds an ingress rule.
func (c *Cluster) Admit(groupID string, traffic snapshot.Traffic, peer string) {
	group := c.Group(groupID)
	group.Ingress = append(group.Ingress, Rule(traffic, peer))
}

// Revoke removes an ingress rule.
func (c *Cluster) Revoke(groupID string, traffic snapshot.Traffic, peer string) {
	group := c.Group(groupID)
	at := slices.Index(group.Ingress, Rule(traffic, peer))
	group.Ingress = slices.Delete(group.Ingress, at, at+1)
}

// Group returns a security group to change.
func (c *Cluster) Group(id string) *snapshot.SecurityGroup {
	return find(c.Network.Groups.Items, id, func(group snapshot.SecurityGroup) string { return group.ID })
}

// Subnet returns a subnet to change.
func (c *Cluster) Subnet(id string) *snapshot.Subnet {
	return find(c.Network.Subnets.Items, id, func(subnet snapshot.Subnet) string { return subnet.ID })
}

// Table returns a route table to change.
func (c *Cluster) Table(id string) *snapshot.RouteTable {
	return find(c.Network.RouteTables.Items, id, func(table snapshot.RouteTable) string { return table.ID })
}

// DatabaseAddress is that of the interface that AddDatabase makes.
const DatabaseAddress = "10.0.30.10"

// AddDatabase adds a subnet with one interface, whose group admits the nodes on 5432. It returns the group's and the subnet's id.
func (c *Cluster) AddDatabase() (groupID, subnetID string) {
	groupID, subnetID = c.AddGroup("database", nil), c.AddSubnet(30, "a", c.PrivateTable, nil)
	c.Admit(groupID, TCP(5432), c.NodeGroup)
	c.AddInterface(DatabaseAddress, subnetID, groupID)
	return groupID, subnetID
}

// AddInterface adds a network interface that is no node's, and returns it to change.
func (c *Cluster) AddInterface(address, subnetID string, groupIDs ...string) *snapshot.Interface {
	others := &c.Network.Interfaces.Others
	*others = snapshot.All(append(others.Items, snapshot.Interface{
		ID: c.ID("eni", address), SubnetID: subnetID, GroupIDs: groupIDs, Addresses: []netip.Addr{netip.MustParseAddr(address)},
	})...)
	return &others.Items[len(others.Items)-1]
}
