package answer_test

import (
	"net/netip"
	"slices"
	"testing"

	"github.com/eksaudit/eksaudit/internal/testing/stock"
	"github.com/eksaudit/eksaudit/shared/config"
	"github.com/eksaudit/eksaudit/shared/snapshot"
)

func flow(from, to string, port int) config.Expectation {
	return config.Expectation{Reach: &config.Flow{From: from, To: to, Port: port}}
}

// closeACL puts a subnet under an ACL of its own, which lets everything out and has these inbound rules.
func closeACL(c *stock.Cluster, subnetID string, ingress ...snapshot.ACLEntry) {
	usual := &c.Network.ACLs.Items[0]
	usual.Associations = slices.DeleteFunc(usual.Associations, func(link snapshot.Association) bool { return link.SubnetID == subnetID })
	c.Network.ACLs.Items = append(c.Network.ACLs.Items, snapshot.ACL{ID: "acl-0c105ed0", Ingress: ingress, Egress: usual.Egress, Associations: []snapshot.Association{{SubnetID: subnetID}}})
}

func route(c *stock.Cluster, block, target string, dead bool) {
	table := c.Table(c.PrivateTable)
	table.Routes = append(table.Routes, snapshot.Route{CIDR: netip.MustParsePrefix(block), Target: target, Blackhole: dead})
}

func TestFlowsWithinTheVPC(t *testing.T) {
	run(t, map[string]trial{
		"the database admits the nodes": gives(yes, func(c *stock.Cluster) config.Expectation {
			group, _ := c.AddDatabase()
			return flow("nodes", group, 5432)
		}, "lets TCP 5432 in from", "Rule 100 of network ACL", "within the VPC", "Network policies"),
		"on another protocol": gives(fixed, func(c *stock.Cluster) config.Expectation {
			group, _ := c.AddDatabase()
			asked := flow("nodes", group, 5432)
			asked.Reach.Protocol = "udp"
			return asked
		}, "--protocol udp"),
		"one node group carries another group": gives(fixed, func(c *stock.Cluster) config.Expectation {
			group, _ := c.AddDatabase()
			c.AddNodeGroup("batch", snapshot.TemplateVersion{GroupIDs: []string{c.Cluster.PrimaryGroupID}})
			return flow("nodes", group, 5432)
		}, "node group batch cannot reach"),
		"a rule and an ACL are both in the way": gives(fixed, func(c *stock.Cluster) config.Expectation {
			_, subnet := c.AddDatabase()
			closeACL(c, subnet)
			return flow("nodes/web", stock.DatabaseAddress, 6379)
		}, "authorize-security-group-ingress", "create-network-acl-entry", "--cidr-block 10.0.10.0/24", "!0.0.0.0/0 --"),
		"a rule names the one address": gives(yes, func(c *stock.Cluster) config.Expectation {
			group, _ := c.AddDatabase()
			c.Admit(group, stock.TCP(22), "10.0.0.7/32")
			return flow(c.AddInterface("10.0.0.7", c.PublicSubnets[0], c.AddGroup("bastion", nil)).ID, group, 22)
		}, "10.0.0.7/32"),
		"a rule names one address of the nodes' subnet": gives(unknown, func(c *stock.Cluster) config.Expectation {
			group, _ := c.AddDatabase()
			c.Admit(group, stock.TCP(22), "10.0.10.7/32")
			return flow("nodes", group, 22)
		}, "single addresses"),
		"an unused group that admits nobody": gives(fixed, func(c *stock.Cluster) config.Expectation { return flow("nodes", c.AddGroup("new", nil), 80) }, "holds no interfaces"),
		"an unused group, where some subnet is closed": gives(unknown, func(c *stock.Cluster) config.Expectation {
			group := c.AddGroup("new", nil)
			c.Admit(group, stock.TCP(80), c.NodeGroup)
			closeACL(c, c.PublicSubnets[1])
			return flow("nodes", group, 80)
		}, "depends on the subnet"),
		"the interfaces were denied": gives(unknown, func(c *stock.Cluster) config.Expectation {
			c.Network.Interfaces.Others.Reason = "ec2:DescribeNetworkInterfaces was denied"
			return flow("nodes", c.AddGroup("new", nil), 80)
		}, "was denied"),
		"a firewall is in between": gives(unknown, func(c *stock.Cluster) config.Expectation {
			group, _ := c.AddDatabase()
			route(c, "10.0.30.0/24", "vpce-0f1e2d3c", false)
			return flow("nodes", group, 5432)
		}, "vpce-0f1e2d3c", "firewall"),
		"the firewall is gone": gives(fixed, func(c *stock.Cluster) config.Expectation {
			group, _ := c.AddDatabase()
			route(c, "10.0.30.0/24", "vpce-0f1e2d3c", true)
			return flow("nodes", group, 5432)
		}, "delete-route"),
		"an address that no saved interface has": gives(unknown, func(c *stock.Cluster) config.Expectation {
			c.AddDatabase()
			return flow("nodes", "10.0.10.99", 80)
		}, "a node's or a pod's"),
		"an address in no subnet": gives(no, func(*stock.Cluster) config.Expectation { return flow("nodes", "10.0.200.1", 80) }, "none of its subnets"),
		"a node by its id": gives(yes, func(c *stock.Cluster) config.Expectation {
			return flow("control-plane", c.Compute.Instances.Items[0].ID, 10250)
		}),
		"a webhook's port": gives(fixed, func(*stock.Cluster) config.Expectation { return flow("control-plane", "nodes", 8443) }, "from the control plane"),
	})
}

func TestFlowsWithTheOutside(t *testing.T) {
	run(t, map[string]trial{
		"through NAT": gives(yes, func(*stock.Cluster) config.Expectation { return flow("nodes", "internet", 443) }, "to nat-", "to igw-"),
		"the default route is gone": gives(fixed, func(c *stock.Cluster) config.Expectation {
			c.Table(c.PrivateTable).Routes = c.Table(c.PrivateTable).Routes[:1]
			return flow("nodes", "198.51.100.7", 443)
		}, "create-route"),
		"egress is closed to one address": gives(fixed, func(c *stock.Cluster) config.Expectation {
			c.Group(c.NodeGroup).Egress = []snapshot.Rule{stock.Rule(stock.TCP(443), stock.Anywhere), stock.Rule(stock.AllTraffic, stock.VPCCIDR)}
			return flow("nodes", "198.51.100.7", 587)
		}, "198.51.100.7/32"),
		"a private network with no route": gives(no, func(*stock.Cluster) config.Expectation { return flow("nodes", "172.16.0.9", 5432) }, "no route to the private network"),
		"beyond a transit gateway": gives(unknown, func(c *stock.Cluster) config.Expectation {
			route(c, "172.16.0.0/12", "tgw-0a1b2c3d", false)
			return flow("nodes", "172.16.0.9", 5432)
		}, "beyond tgw-0a1b2c3d"),
		"a dead peering connection": gives(no, func(c *stock.Cluster) config.Expectation {
			route(c, "172.16.0.0/12", "pcx-0a1b2c3d", true)
			return flow("nodes", "172.16.0.9", 5432)
		}, "blackhole", "!nat-"),
		"a peered VPC's group may admit the address": gives(unknown, func(c *stock.Cluster) config.Expectation {
			route(c, "172.16.0.0/12", "pcx-0a1b2c3d", false)
			c.Admit(c.NodeGroup, stock.TCP(80), "sg-0fedcba987654321")
			return flow("172.16.0.9", "nodes", 80)
		}, "sg-0fedcba987654321"),
		"a VPN's address that no rule admits": gives(no, func(c *stock.Cluster) config.Expectation {
			route(c, "172.16.0.0/12", "vgw-0a1b2c3d", false)
			c.Cluster.PrivateEndpoint = true
			return flow("172.16.0.9", "control-plane", 443)
		}, "--cidr 172.16.0.9/32"),
		"into a private subnet": gives(no, func(*stock.Cluster) config.Expectation { return flow("internet", "nodes", 22) }, "lets no connection in", "!aws ec2"),
		"into a closed public host": gives(no, func(c *stock.Cluster) config.Expectation {
			host := c.AddInterface("10.0.0.7", c.PublicSubnets[0], c.AddGroup("bastion", nil))
			host.Public = true
			return flow("internet", host.ID, 22)
		}, "in from the internet", "!aws ec2"),
		"a public subnet and no public address": gives(no, func(c *stock.Cluster) config.Expectation {
			return flow(c.AddInterface("10.0.0.7", c.PublicSubnets[0], c.AddGroup("bastion", nil)).ID, "internet", 443)
		}, "no public address"),
		"a laptop that the allow-list lacks": gives(fixed, func(c *stock.Cluster) config.Expectation {
			c.Cluster.PublicEndpoint, c.Cluster.PublicCIDRs = true, []netip.Prefix{netip.MustParsePrefix("192.0.2.0/24")}
			return flow("198.51.100.7", "control-plane", 443)
		}, "192.0.2.0/24", "198.51.100.7/32"),
		"nodes that a public-only endpoint shuts out": gives(fixed, func(c *stock.Cluster) config.Expectation {
			c.Cluster.PrivateEndpoint, c.Cluster.PublicEndpoint, c.Cluster.PublicCIDRs = false, true, []netip.Prefix{netip.MustParsePrefix("192.0.2.0/24")}
			return flow("nodes", "control-plane", 443)
		}, stock.NATAddress),
	})
}

func TestAFlowThatNamesNothingIsAnError(t *testing.T) {
	run(t, map[string]trial{
		"a group":      gives(notFound, func(*stock.Cluster) config.Expectation { return flow("nodes", "sg-0123456789abcdef0", 80) }),
		"a node group": gives(notFound, func(*stock.Cluster) config.Expectation { return flow("nodes/wbe", "internet", 80) }, "it has web"),
		"an instance": gives(notFound, func(c *stock.Cluster) config.Expectation {
			c.AddDatabase()
			return flow("i-0123456789abcdef0", "internet", 80)
		}),
		"a group that could not be read": gives(unknown, func(c *stock.Cluster) config.Expectation {
			c.Network.Groups = snapshot.List[snapshot.SecurityGroup]{Reason: "denied"}
			return flow("nodes", "sg-0123456789abcdef0", 80)
		}),
		"two ends outside": gives(refused, func(*stock.Cluster) config.Expectation { return flow("internet", "198.51.100.7", 80) }),
		"a host name":      gives(refused, func(*stock.Cluster) config.Expectation { return flow("nodes", "db.example.com", 80) }, "host names"),
	})
}
