package bearing_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/eksaudit/eksaudit/events"
	"github.com/eksaudit/eksaudit/internal/model"
	"github.com/eksaudit/eksaudit/internal/model/bearing"
	"github.com/eksaudit/eksaudit/internal/testing/stock"
	"github.com/eksaudit/eksaudit/shared/config"
)

func decode(t *testing.T, call stock.Call) events.Change {
	t.Helper()
	change, err := events.Decode(call.Record(stock.Now.Add(-time.Minute)))
	if err != nil {
		t.Fatal(err)
	}
	return change
}

func rule(api, group, peer string) stock.Call {
	source := fmt.Sprintf(`"ipRanges":{"items":[{"cidrIp":%q}]}`, peer)
	if strings.HasPrefix(peer, "sg-") {
		source = fmt.Sprintf(`"groups":{"items":[{"groupId":%q}]}`, peer)
	}
	return call("ec2:"+api, `{"groupId":%q,"ipPermissions":{"items":[{"ipProtocol":"tcp","fromPort":5432,"toPort":5432,%s}]}}`, group, source)
}

func call(action, request string, args ...any) stock.Call {
	return stock.Call{Role: "ci", Action: action, Request: fmt.Sprintf(request, args...)}
}

func TestWhatBearsOnACluster(t *testing.T) {
	c := stock.Terraform("prod")
	db, worker := c.AddGroup("db", nil), stock.Managed(stock.WorkerPolicy).ARN
	const revoke, byID = "RevokeSecurityGroupIngress", `{"groupId":%q,"securityGroupRuleIds":{"items":[{"securityGroupRuleId":"sgr-1"}]}}`
	denied := func(role string) stock.Call {
		return stock.Call{Role: role, Action: "ec2:CreateVolume", Request: `{}`, ErrorCode: "Client.UnauthorizedOperation"}
	}
	for want, calls := range map[string][]stock.Call{
		"yes": {
			rule(revoke, db, c.NodeGroup), rule(revoke, db, stock.VPCCIDR), rule(revoke, "sg-deleted", c.NodeGroup), rule(revoke, c.PlaneGroup, "192.168.0.0/16"),
			call("iam:DetachRolePolicy", `{"roleName":%q,"policyArn":%q}`, c.NodeRole, worker),
			call("ec2:DeleteRoute", `{"routeTableId":%q,"destinationCidrBlock":"10.9.0.0/16"}`, c.PrivateTable),
			call("eks:DeleteAddon", `{"name":"prod","addonName":"gone"}`), denied(c.NodeRole),
		},
		"maybe": {call("ec2:"+revoke, byID, db), rule(revoke, db, "pl-unread"), call("ec2:DeleteVpcEndpoints", `{"vpcEndpointId":"vpce-gone"}`)},
		"no": {
			rule(revoke, db, "sg-bastion"), rule(revoke, db, "192.168.0.0/16"), rule(revoke, "sg-elsewhere", stock.VPCCIDR), call("ec2:"+revoke, byID, "sg-elsewhere"),
			rule("RevokeSecurityGroupEgress", db, stock.Anywhere),
			call("iam:DetachRolePolicy", `{"roleName":"other","policyArn":%q}`, worker),
			call("eks:CreateNodegroup", `{"name":"staging","nodegroupName":"web","subnets":[%q]}`, c.PrivateSubnets[0]),
			call("elasticloadbalancing:CreateLoadBalancer", `{"name":"theirs","subnets":[%q]}`, c.PublicSubnets[0]), denied("stranger"),
		},
	} {
		for _, made := range calls {
			got := "no"
			for _, change := range bearing.On(model.NewAudit(c.Snapshot, []events.Change{decode(t, made)}, config.Default()), nil) {
				got = map[bool]string{true: "yes", false: "maybe"}[change.Unsure == ""]
			}
			if got != want {
				t.Errorf("got %s, want %s, for %+v", got, want, made)
			}
		}
	}
}

func TestDescribe(t *testing.T) {
	for want, made := range map[string]stock.Call{
		"revoked ingress on sg-1: TCP 5432 from sg-2":                     rule("RevokeSecurityGroupIngress", "sg-1", "sg-2"),
		"authorized egress on sg-1: TCP 5432 to 10.0.0.0/8":               rule("AuthorizeSecurityGroupEgress", "sg-1", "10.0.0.0/8"),
		"detached policy Pull from role node":                             call("iam:DetachRolePolicy", `{"roleName":"node","policyArn":"arn:aws:iam::aws:policy/path/Pull"}`),
		"put inline policy rights of role app":                            call("iam:PutRolePolicy", `{"roleName":"app","policyName":"rights"}`),
		"updated the trust policy of role app":                            call("iam:UpdateAssumeRolePolicy", `{"roleName":"app"}`),
		"removed role node from instance profile nodes":                   call("iam:RemoveRoleFromInstanceProfile", `{"roleName":"node","instanceProfileName":"nodes"}`),
		"deleted role app":                                                call("iam:DeleteRole", `{"roleName":"app"}`),
		"deleted the route to 0.0.0.0/0 in rtb-1":                         call("ec2:DeleteRoute", `{"routeTableId":"rtb-1","destinationCidrBlock":"0.0.0.0/0"}`),
		"deleted NAT gateway nat-1":                                       call("ec2:DeleteNatGateway", `{"natGatewayId":"nat-1"}`),
		"modified VPC attribute of vpc-1: enablednssupport.value=false":   call("ec2:ModifyVpcAttribute", `{"vpcId":"vpc-1","enableDnsSupport":{"value":false}}`),
		"updated node group config of web: scalingconfig.desiredsize":     call("eks:UpdateNodegroupConfig", `{"name":"prod","nodegroupName":"web","scalingConfig":{"desiredSize":3}}`),
		"created inbound rule 90 of acl-1: deny TCP 1-99 from 1.2.3.0/24": call("ec2:CreateNetworkAclEntry", `{"networkAclId":"acl-1","ruleNumber":90,"egress":false,"ruleAction":"deny","aclProtocol":"6","portRange":{"from":1,"to":99},"cidrBlock":"1.2.3.0/24"}`),
		"tried to delete add-on coredns":                                  {Action: "eks:DeleteAddon", Role: "ci", Request: `{"name":"prod","addonName":"coredns"}`, ErrorCode: "AccessDenied"},
	} {
		if got := bearing.Describe(decode(t, made)); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
