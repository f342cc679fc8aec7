package diff_test

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/eksaudit/eksaudit/events"
	"github.com/eksaudit/eksaudit/internal/app/diff"
	"github.com/eksaudit/eksaudit/internal/app/snapfile"
	"github.com/eksaudit/eksaudit/internal/testing/stock"
	"github.com/eksaudit/eksaudit/shared/config"
	"github.com/eksaudit/eksaudit/shared/snapshot"
)

// shop is a cluster with a database in a subnet of its own, an application's role and a developers' entry.
type shop struct {
	*stock.Cluster
	db, dbSubnet string
	calls        []stock.Call
}

const (
	readOrders = `{"Effect":"Allow","Action":["s3:GetObject","s3:PutObject"],"Resource":"arn:aws:s3:::orders/*"}`
	useQueues  = `{"Effect":"Allow","Action":"sqs:*","Resource":"*","Condition":{"StringEquals":{"aws:ResourceTag/team":["a","b"]}}}`
)

func newShop() *shop {
	s := &shop{Cluster: stock.Terraform("prod")}
	s.db, s.dbSubnet = s.AddGroup("db", nil), s.AddSubnet(50, "a", s.PrivateTable, nil)
	s.Admit(s.db, stock.TCP(5432), s.NodeGroup)
	s.AddWorkloadRole("app", "shop", "web", readOrders, useQueues)
	s.AddEntry(s.AddRole("developers", stock.TrustOf("ec2.amazonaws.com")), "STANDARD", "AmazonEKSViewPolicy")
	return s
}

func (s *shop) rights(statements ...string) {
	s.ChangeRole("app", func(role *snapshot.Role) { role.Policies = snapshot.All(stock.Custom("rewritten", statements...)) })
}

func (s *shop) trust(document string) {
	s.ChangeRole("app", func(role *snapshot.Role) { role.Trust = document })
	for i := range s.IAM.Federated.Items {
		s.IAM.Federated.Items[i].Trust = document
	}
}

func (s *shop) route(block string, dead bool) {
	table := s.Table(s.PrivateTable)
	table.Routes = append(table.Routes, snapshot.Route{CIDR: netip.MustParsePrefix(block), Target: "tgw-1", Blackhole: dead})
}

func (s *shop) ruleCall(by, api, group string, port int, peer string) {
	s.calls = append(s.calls, stock.Call{Role: by, Action: "ec2:" + api, Request: fmt.Sprintf(
		`{"groupId":%q,"ipPermissions":{"items":[{"ipProtocol":"tcp","fromPort":%d,"toPort":%[2]d,"groups":{"items":[{"groupId":%q}]}}]}}`, group, port, peer)})
}

func compare(t *testing.T, before, after *shop) diff.Report {
	t.Helper()
	after.TakenAt = stock.Now.Add(time.Hour)
	in := diff.Input{Old: before.Snapshot, New: after.Snapshot, Config: config.Default()}
	in.Config.Posture = false
	for i, call := range after.calls {
		change, err := events.Decode(call.Record(stock.Now.Add(time.Duration(i+1) * time.Minute)))
		if err != nil {
			t.Fatal(err)
		}
		in.Changes = append(in.Changes, change)
	}
	report, err := diff.Compare(in)
	if err != nil {
		t.Fatal(err)
	}
	return report
}

// linesOf spells each difference with its effect and its culprits, and then each unknown.
func linesOf(report diff.Report) (lines []string) {
	for _, d := range report.Differences {
		line := string(d.Effect) + ": " + d.Summary
		for _, change := range d.Changes {
			line += " <" + change.Actor + ">"
		}
		lines = append(lines, line+"$")
	}
	for _, reason := range report.Unknown {
		lines = append(lines, "unknown: "+reason+"$")
	}
	return lines
}

func TestDifferences(t *testing.T) {
	for name, c := range map[string]struct {
		both, after func(*shop)
		// want has one entry for each line, in order: its parts, with " ... " between them.
		want []string
	}{
		"churn": {after: func(s *shop) {
			s.Compute.Instances.Items = s.Compute.Instances.Items[:1]
			s.Compute.Instances.Items[0].ID, s.ManagedGroup("web").Desired = "i-0new", 1
			slices.Reverse(s.Group(s.NodeGroup).Ingress)
			slices.Reverse(s.Network.Groups.Items)
			slices.Reverse(s.Network.Subnets.Items)
			slices.Reverse(s.Access.Entries.Items)
		}},
		"a database's rule is revoked": {after: func(s *shop) {
			s.Revoke(s.db, stock.TCP(5432), s.NodeGroup)
			s.ruleCall("cleanup", "RevokeSecurityGroupIngress", s.db, 5432, s.NodeGroup)
			s.ruleCall("bystander", "RevokeSecurityGroupIngress", s.db, 22, s.NodeGroup)
		}, want: []string{"lost: Security groups no longer allow TCP 5432 from node group web to sg- ...  <role cleanup>$"}},
		"a rule is added": {after: func(s *shop) {
			s.Admit(s.db, stock.TCP(5000, 6000), s.NodeGroup)
			s.ruleCall("dba", "AuthorizeSecurityGroupIngress", s.db, 5000, s.NodeGroup)
		}, want: []string{"gained: ... TCP 5000-5431 and TCP 5433-6000 from node group web ... <role dba>$"}},
		"a rule names the nodes another way": {both: func(s *shop) { s.Admit(s.db, stock.TCP(5432), stock.VPCCIDR) },
			after: func(s *shop) { s.Revoke(s.db, stock.TCP(5432), s.NodeGroup) }},
		"a rule about another group": {both: func(s *shop) { s.Admit(s.db, stock.TCP(5432), s.AddGroup("bastion", nil)) },
			after: func(s *shop) { s.Group(s.db).Ingress = s.Group(s.db).Ingress[:1] }},
		"the rule of one subnet is revoked": {both: func(s *shop) {
			for _, id := range s.PrivateSubnets {
				s.Admit(s.db, stock.TCP(6379), s.Subnet(id).IPv4.String())
			}
		}, after: func(s *shop) { s.Revoke(s.db, stock.TCP(6379), s.Subnet(s.PrivateSubnets[0]).IPv4.String()) },
			want: []string{"lost: ... TCP 6379 ... node group web ... , for subnet-"}},
		"egress is narrowed to HTTPS": {after: func(s *shop) {
			s.Group(s.NodeGroup).Egress = []snapshot.Rule{stock.Rule(stock.TCP(443), stock.Anywhere), stock.Rule(stock.AllTraffic, s.NodeGroup)}
		}, want: []string{"lost: ... TCP 5432 from node group web", "lost: ... TCP 1-442, TCP 444-65535 and all UDP from node group web to 0.0.0.0/0"}},
		"egress is narrowed to the database's subnet": {both: func(s *shop) {
			s.Network.Interfaces.Others = snapshot.All(snapshot.Interface{ID: "eni-db", SubnetID: s.dbSubnet, GroupIDs: []string{s.db}})
			s.Group(s.NodeGroup).Egress = []snapshot.Rule{stock.Rule(stock.TCP(443), stock.Anywhere), stock.Rule(stock.AllTraffic, s.NodeGroup), stock.Rule(stock.TCP(5432), stock.VPCCIDR)}
		}, after: func(s *shop) { s.Group(s.NodeGroup).Egress[2].CIDR = s.Subnet(s.dbSubnet).IPv4 }},
		"an office is shut out": {both: func(s *shop) { s.Admit(s.PlaneGroup, stock.TCP(443), "192.168.0.0/23") }, after: func(s *shop) {
			s.Revoke(s.PlaneGroup, stock.TCP(443), "192.168.0.0/23")
			s.Admit(s.PlaneGroup, stock.TCP(443), "192.168.0.0/24")
		}, want: []string{"lost: ... TCP 443 from 192.168.0.0/23 to the control plane"}},
		"an office block is split": {both: func(s *shop) { s.Admit(s.PlaneGroup, stock.TCP(443), "192.168.0.0/23") }, after: func(s *shop) {
			s.Revoke(s.PlaneGroup, stock.TCP(443), "192.168.0.0/23")
			s.Admit(s.PlaneGroup, stock.TCP(443), "192.168.0.0/24")
			s.Admit(s.PlaneGroup, stock.TCP(443), "192.168.1.0/24")
		}},
		"a needed port closes": {after: func(s *shop) {
			s.Revoke(s.PlaneGroup, stock.TCP(443), s.NodeGroup)
			s.ruleCall("tidy", "RevokeSecurityGroupIngress", s.PlaneGroup, 443, s.NodeGroup)
		}, want: []string{"lost: A finding opened ... (network.node-to-api) <role tidy>$", "lost: Traffic from node group web to the API server is closed ... <role tidy>$"}},
		"an ACL closes the database's subnet": {after: func(s *shop) {
			all, acl := snapshot.ACLEntry{Traffic: stock.AllTraffic, Number: 100, Allow: true, CIDR: netip.MustParsePrefix(stock.Anywhere)}, &s.Network.ACLs.Items[0]
			acl.Associations = slices.DeleteFunc(acl.Associations, func(a snapshot.Association) bool { return a.SubnetID == s.dbSubnet })
			s.Network.ACLs.Items = append(s.Network.ACLs.Items, snapshot.ACL{
				ID: "acl-db", Associations: []snapshot.Association{{ID: "aclassoc-db", SubnetID: s.dbSubnet}}, Egress: []snapshot.ACLEntry{all},
				Ingress: []snapshot.ACLEntry{{Traffic: stock.TCP(5432), Number: 10, CIDR: all.CIDR}, all},
			})
		}, want: []string{"lost: Network ACLs and routes no longer allow TCP 5432 from subnet-"}},
		"the way out goes": {after: func(s *shop) {
			table := s.Table(s.PrivateTable)
			table.Routes = slices.DeleteFunc(table.Routes, func(route snapshot.Route) bool { return route.Target == s.NATGateway })
			s.calls = []stock.Call{{Role: "net", Action: "ec2:DeleteRoute", Request: `{"routeTableId":"` + table.ID + `","destinationCidrBlock":"0.0.0.0/0"}`}}
		}, want: []string{"lost: A finding opened ... <role net>$", "lost: Traffic from node group web to the internet is closed ... <role net>$"}},
		"a route to a peer goes": {both: func(s *shop) {
			table := s.Table(s.PrivateTable)
			table.Routes = append(table.Routes, snapshot.Route{CIDR: netip.MustParsePrefix("10.9.0.0/16"), Target: "pcx-1"})
		}, after: func(s *shop) {
			routes := s.Table(s.PrivateTable).Routes
			routes[len(routes)-1].Blackhole = true
		}, want: []string{"lost: ... no longer have the route to 10.9.0.0/16 by pcx-1"}},

		"a blackhole takes part of a route": {both: func(s *shop) { s.route("172.16.0.0/12", false) }, after: func(s *shop) { s.route("172.16.5.0/24", true) },
			want: []string{"lost: ... route to 172.16.5.0/24 by tgw-1"}},
		"a route is widened": {both: func(s *shop) { s.route("172.16.0.0/16", false) }, after: func(s *shop) {
			routes := s.Table(s.PrivateTable).Routes
			routes[len(routes)-1].CIDR = netip.MustParsePrefix("172.16.0.0/12")
		}, want: []string{"gained: ... route to 172.16.0.0/12"}},
		"a node group is replaced under a new name": {after: func(s *shop) {
			s.Compute.Instances.Items, s.ManagedGroup("web").Name = nil, "web-2"
			s.Revoke(s.db, stock.TCP(5432), s.NodeGroup)
		}, want: []string{"lost: ... TCP 5432 from node group web-2", "lost: Node group web was removed", "changed: Node group web-2 was added"}},
		"the database gets another group": {both: func(s *shop) {
			s.AddGroup("closed", nil)
			s.AddInterface("10.0.50.9", s.dbSubnet, s.db)
		}, after: func(s *shop) { s.Network.Interfaces.Others.Items[0].GroupIDs = []string{s.ID("sg", "closed")} },
			want: []string{"lost: ... TCP 5432 from node group web to eni-"}},
		"a bastion is shut out": {both: func(s *shop) { s.Admit(s.PlaneGroup, stock.TCP(443), "10.0.0.77/32") },
			after: func(s *shop) { s.Revoke(s.PlaneGroup, stock.TCP(443), "10.0.0.77/32") }, want: []string{"lost: ... TCP 443 from 10.0.0.77/32 to the control plane"}},
		"a peered VPC's group is shut out": {both: func(s *shop) { s.Admit(s.PlaneGroup, stock.TCP(443), "sg-0fedcba9") },
			after: func(s *shop) { s.Revoke(s.PlaneGroup, stock.TCP(443), "sg-0fedcba9") }, want: []string{"lost: ... TCP 443 from sg-0fedcba9 to the control plane"}},

		"a deny only overlaps a grant": {after: func(s *shop) {
			s.rights(readOrders, useQueues, `{"Effect":"Deny","Action":"s3:*","Resource":"arn:aws:s3:::*/*.csv"}`, stock.Deny("s*:*Queue"))
		}, want: []string{"lost: ... on arn:aws:s3:::orders/*.csv$", "lost: ... sqs:*"}},
		"a policy is rewritten": {after: func(s *shop) {
			s.rights(strings.Replace(useQueues, `"a","b"`, `"b"`, 1), strings.Replace(useQueues, `"a","b"`, `"a"`, 1),
				`{"Effect":"Allow","Action":"S3:putobject","Resource":["arn:aws:s3:::orders/*"]}`,
				`{"Sid":"Read","Effect":"Allow","Action":"s3:GetObject","Resource":["arn:aws:s3:::orders/*","arn:aws:s3:::orders/2026/*"]}`)
		}},
		"an action goes": {after: func(s *shop) {
			s.rights(strings.Replace(readOrders, `,"s3:PutObject"`, "", 1), useQueues)
			s.calls = []stock.Call{
				{Role: "tidy", Action: "iam:DeleteRolePolicy", Request: `{"roleName":"app","policyName":"rights"}`},
				{Role: "bystander", Action: "iam:DeleteRolePolicy", Request: `{"roleName":"app","policyName":"logs"}`},
			}
		}, want: []string{"lost: Role app, of service account shop/web, lost s3:PutObject on arn:aws:s3:::orders/* <role tidy>$"}},
		"a deny overlaps a grant": {after: func(s *shop) { s.rights(readOrders, useQueues, stock.Deny("s3:Put*", "sqs:DeleteQueue", "ec2:*")) },
			want: []string{"lost: ... lost s3:PutObject on arn:aws:s3:::orders/*$", "lost: ... lost sqs:DeleteQueue$"}},
		"a boundary is set": {after: func(s *shop) {
			s.ChangeRole("app", func(role *snapshot.Role) { role.Boundary = snapshot.Known(stock.Custom("limit", stock.Allow("s3:*"))) })
		}, want: []string{"lost: ... lost actions in sqs:*$"}},
		"a condition is added": {after: func(s *shop) {
			s.rights(useQueues, strings.Replace(readOrders, `}`, `,"Condition":{"StringEquals":{"aws:SourceVpc":"vpc-1"}}}`, 1))
		}, want: []string{"unknown: ... s3:GetObject and s3:PutObject ... aws:SourceVpc"}},
		"a grant for another region goes": {both: func(s *shop) {
			s.rights(`{"Effect":"Allow","Action":"sns:Publish","Resource":"*","Condition":{"StringEquals":{"aws:RequestedRegion":"us-west-2"}}}`)
		}, after: func(s *shop) { s.ChangeRole("app", func(role *snapshot.Role) { role.Policies.Items = nil }) }, want: []string{"lost: ... lost sns:Publish$"}},
		"trust moves": {after: func(s *shop) { s.trust(s.TrustOfAccount("shop", "api")) },
			want: []string{"lost: Role app no longer trusts service account shop/web", "gained: Role app now trusts service account shop/api"}},
		"policies could not be read": {after: func(s *shop) {
			s.ChangeRole("app", func(role *snapshot.Role) { role.Policies = snapshot.List[snapshot.Policy]{Reason: "denied"} })
		}, want: []string{"unknown: only one snapshot has the policies of role app"}},

		"an entry is deleted": {both: func(s *shop) { s.Cluster.Cluster.AuthMode = snapshot.AuthAPI }, after: func(s *shop) {
			s.RemoveEntry(stock.RoleARN("developers"))
			s.calls = []stock.Call{{Role: "tidy", Action: "eks:DeleteAccessEntry", Request: `{"name":"prod","principalArn":"` + stock.RoleARN("developers") + `"}`}}
		}, want: []string{"lost: ... role/developers lost sign-in and AmazonEKSViewPolicy <role tidy>$"}},
		"an entry is deleted, and aws-auth is not read": {
			both: func(s *shop) {
				s.Cluster.Cluster.AuthMode, s.Access.AWSAuth = snapshot.AuthBoth, snapshot.Fact[snapshot.AWSAuth]{}
			},
			after: func(s *shop) { s.RemoveEntry(stock.RoleARN("developers")) },
			want:  []string{"changed: The access entry of ... was removed", "unknown: whether aws-auth admits"},
		},
		"a namespace is taken away": {both: func(s *shop) {
			s.Entry(stock.RoleARN("developers")).Policies.Items[0] = snapshot.AccessPolicy{Name: "AmazonEKSEditPolicy", Namespaces: "shop,web"}
		}, after: func(s *shop) { s.Entry(stock.RoleARN("developers")).Policies.Items[0].Namespaces = "web" },
			want: []string{"lost: ... developers lost AmazonEKSEditPolicy in namespace shop$"}},
		"a role is made again": {after: func(s *shop) {
			s.ChangeRole("developers", func(role *snapshot.Role) { role.CreatedAt = stock.Now })
		}, want: []string{"lost: A finding opened ... access.useless-entry", "lost: ... developers lost sign-in"}},
		"only one has Kubernetes": {after: func(s *shop) { s.WithKubernetes() }, want: []string{"unknown: only the new snapshot has pods"}},
		"versions and node groups": {both: func(s *shop) { s.AddAddon(snapshot.Addon{Name: "example", Version: "v1"}) }, after: func(s *shop) {
			s.Addon("example").Version = "v2"
			s.AddNodeGroup("batch", snapshot.TemplateVersion{GroupIDs: []string{s.NodeGroup}})
		}, want: []string{"changed: Node group batch was added", "changed: Add-on example changed: version from v1 to v2"}},
	} {
		t.Run(name, func(t *testing.T) {
			before, after := newShop(), newShop()
			if c.both != nil {
				c.both(before)
				c.both(after)
			}
			c.after(after)
			got := linesOf(compare(t, before, after))
			if !slices.EqualFunc(got, c.want, holdsInOrder) {
				t.Errorf("got:\n%s\nwant:\n%s", strings.Join(got, "\n"), strings.Join(c.want, "\n"))
			}
		})
	}
}

func holdsInOrder(line, parts string) (found bool) {
	for part := range strings.SplitSeq(parts, " ... ") {
		if _, line, found = strings.Cut(line, part); !found {
			return false
		}
	}
	return true
}

func TestWhatOneSideCouldNotReadIsNeitherALossNorAGain(t *testing.T) {
	for name, blind := range map[string]func(*shop){
		"groups":      func(s *shop) { s.Network.Groups = snapshot.List[snapshot.SecurityGroup]{Reason: "denied"} },
		"subnets":     func(s *shop) { s.Network.Subnets = snapshot.List[snapshot.Subnet]{Reason: "denied"} },
		"routes":      func(s *shop) { s.Network.RouteTables = snapshot.List[snapshot.RouteTable]{Reason: "denied"} },
		"ACLs":        func(s *shop) { s.Network.ACLs = snapshot.List[snapshot.ACL]{Reason: "denied"} },
		"roles":       func(s *shop) { s.IAM = snapshot.IAM{} },
		"entries":     func(s *shop) { s.Access.Entries = snapshot.List[snapshot.AccessEntry]{Reason: "denied"} },
		"add-ons":     func(s *shop) { s.Addons = snapshot.List[snapshot.Addon]{Reason: "denied"} },
		"node groups": func(s *shop) { s.Compute.NodeGroups = snapshot.List[snapshot.NodeGroup]{Reason: "denied"} },
		"templates":   func(s *shop) { s.Compute.Templates = nil },
	} {
		unread := newShop()
		blind(unread)
		for _, report := range []diff.Report{compare(t, newShop(), unread), compare(t, unread, newShop())} {
			if len(report.Differences) > 0 || !report.Incomplete {
				t.Errorf("without %s:\n%s", name, strings.Join(linesOf(report), "\n"))
			}
		}
	}
}

func TestAChangeBeforeTheOldSnapshotIsNotNamed(t *testing.T) {
	before, after := newShop(), newShop()
	before.TakenAt = stock.Now.Add(30 * time.Minute)
	after.Revoke(after.db, stock.TCP(5432), after.NodeGroup)
	after.ruleCall("earlier", "RevokeSecurityGroupIngress", after.db, 5432, after.NodeGroup)
	if report := compare(t, before, after); len(report.Differences) != 1 || len(report.Differences[0].Changes) > 0 {
		t.Error(linesOf(report))
	}
}

func TestASnapshotOfTheReleasedFormatEqualsItself(t *testing.T) {
	file, err := snapfile.Load("../snapfile/testdata/format-1.json")
	if err != nil {
		t.Fatal(err)
	}
	report, err := diff.Compare(diff.Input{Old: file.Snapshots[0], New: file.Snapshots[0], Config: config.Default()})
	if err != nil || len(report.Differences) > 0 {
		t.Error(err, linesOf(report))
	}
}

func TestWhatAnOlderReleaseDidNotReadIsNoDifference(t *testing.T) {
	before, after := newShop(), newShop()
	for _, s := range []*shop{before, after} {
		own := s.AddGroup("gpu", nil)
		s.Admit(s.PlaneGroup, stock.TCP(443), own)
		s.Admit(own, stock.AllTraffic, s.PlaneGroup)
		s.Admit(s.NodeGroup, stock.AllTraffic, own)
		s.AddNodeGroup("gpu", snapshot.TemplateVersion{GroupIDs: []string{own}})
	}
	before.Network.DHCPOptions = snapshot.Fact[snapshot.DHCPOptions]{}
	after.ManagedGroup("gpu").Taints = []snapshot.Taint{{Key: "gpu", Effect: "NoSchedule"}}
	after.Revoke(after.PlaneGroup, stock.TCP(443), after.NodeGroup)
	report := compare(t, before, after)
	if len(report.Differences) != 2 || report.Differences[0].Check != "network.node-to-api" || !slices.Contains(report.Unknown, "whether traffic from node groups web and gpu to CoreDNS has changed") {
		t.Error(strings.Join(linesOf(report), "\n"))
	}
}
