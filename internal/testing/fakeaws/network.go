package fakeaws

import (
	"net/netip"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/smithy-go"

	"github.com/eksaudit/eksaudit/internal/model/lists"
	"github.com/eksaudit/eksaudit/shared/snapshot"
)

func (w world) network(input smithy.Serializable) (smithy.Serializable, error) {
	switch in := input.(type) {
	case *ec2.DescribeVpcsInput:
		return w.describeVPCs(in)
	case *ec2.DescribeVpcAttributeInput:
		return w.describeVPCAttribute(in)
	case *ec2.DescribeDhcpOptionsInput:
		return w.describeDHCPOptions(in)
	case *ec2.DescribeVpcPeeringConnectionsInput:
		return w.describePeerings(in)
	case *ec2.DescribeNetworkInterfacesInput:
		if filterValues(in.Filters, "description") == nil {
			return w.describeInterfaces(in)
		}
		described := lists.Filter(w, func(s *snapshot.Snapshot) bool {
			return passes(in.Filters, "description", "Amazon EKS "+s.Cluster.Name)
		})
		subnetIDs := merged(described, func(s *snapshot.Snapshot) snapshot.List[string] { return s.Network.ControlPlaneSubnets }, itself)
		items, next, err := pageOf(subnetIDs, "ec2", in.NextToken, func(id string) types.NetworkInterface {
			return types.NetworkInterface{SubnetId: &id, Status: types.NetworkInterfaceStatusInUse}
		})
		return &ec2.DescribeNetworkInterfacesOutput{NetworkInterfaces: items, NextToken: next}, err
	case *ec2.DescribeSubnetsInput:
		all := merged(w.inVPC(in.Filters), func(s *snapshot.Snapshot) snapshot.List[snapshot.Subnet] { return s.Network.Subnets },
			func(subnet snapshot.Subnet) string { return subnet.ID })
		asked := narrowed(all, func(s snapshot.Subnet) bool { return passes(in.Filters, "subnet-id", s.ID) })
		items, next, err := pageOf(asked, "ec2", in.NextToken, subnetShape)
		return &ec2.DescribeSubnetsOutput{Subnets: items, NextToken: next}, err
	case *ec2.DescribeSecurityGroupsInput:
		all := merged(w.inVPC(in.Filters), func(s *snapshot.Snapshot) snapshot.List[snapshot.SecurityGroup] { return s.Network.Groups },
			func(group snapshot.SecurityGroup) string { return group.ID })
		asked := narrowed(all, func(g snapshot.SecurityGroup) bool {
			return passes(in.Filters, "vpc-id", g.VPCID) && passes(in.Filters, "group-id", g.ID)
		})
		items, next, err := pageOf(asked, "ec2", in.NextToken, groupShape)
		return &ec2.DescribeSecurityGroupsOutput{SecurityGroups: items, NextToken: next}, err
	case *ec2.DescribeRouteTablesInput:
		all := merged(w.inVPC(in.Filters), func(s *snapshot.Snapshot) snapshot.List[snapshot.RouteTable] { return s.Network.RouteTables },
			func(table snapshot.RouteTable) string { return table.ID })
		items, next, err := pageOf(all, "ec2", in.NextToken, routeTableShape)
		return &ec2.DescribeRouteTablesOutput{RouteTables: items, NextToken: next}, err
	case *ec2.DescribeNetworkAclsInput:
		all := merged(w.inVPC(in.Filters), func(s *snapshot.Snapshot) snapshot.List[snapshot.ACL] { return s.Network.ACLs },
			func(acl snapshot.ACL) string { return acl.ID })
		items, next, err := pageOf(all, "ec2", in.NextToken, aclShape)
		return &ec2.DescribeNetworkAclsOutput{NetworkAcls: items, NextToken: next}, err
	case *ec2.DescribeNatGatewaysInput:
		all := merged(w.inVPC(in.Filter), func(s *snapshot.Snapshot) snapshot.List[snapshot.NATGateway] { return s.Network.NATGateways },
			func(gateway snapshot.NATGateway) string { return gateway.ID })
		items, next, err := pageOf(all, "ec2", in.NextToken, natGatewayShape)
		return &ec2.DescribeNatGatewaysOutput{NatGateways: items, NextToken: next}, err
	case *ec2.DescribeInternetGatewaysInput:
		attachedTo := lists.Filter(w, func(s *snapshot.Snapshot) bool { return passes(in.Filters, "attachment.vpc-id", s.Cluster.VPCID) })
		ids := merged(attachedTo, func(s *snapshot.Snapshot) snapshot.List[string] { return s.Network.InternetGateways }, itself)
		shape := func(id string) types.InternetGateway { return types.InternetGateway{InternetGatewayId: &id} }
		return &ec2.DescribeInternetGatewaysOutput{InternetGateways: lists.Map(ids.Items, shape)}, onlyIf(!ids.Complete, denied("ec2"))
	case *ec2.DescribeVpcEndpointsInput:
		all := merged(w.inVPC(in.Filters), func(s *snapshot.Snapshot) snapshot.List[snapshot.Endpoint] { return s.Network.Endpoints },
			func(endpoint snapshot.Endpoint) string { return endpoint.ID })
		items, next, err := pageOf(all, "ec2", in.NextToken, w.endpointShape)
		return &ec2.DescribeVpcEndpointsOutput{VpcEndpoints: items, NextToken: next}, err
	case *ec2.DescribeManagedPrefixListsInput:
		visible := lists.Filter(filterValues(in.Filters, "prefix-list-id"), func(id string) bool { return w.prefixList(id).State == snapshot.Present })
		ids, next := page(visible, in.NextToken)
		return &ec2.DescribeManagedPrefixListsOutput{NextToken: next, PrefixLists: lists.Map(ids, func(id string) types.ManagedPrefixList {
			return types.ManagedPrefixList{PrefixListId: &id, PrefixListName: new(w.prefixList(id).Value.Name)}
		})}, nil
	case *ec2.GetManagedPrefixListEntriesInput:
		list := w.prefixList(*in.PrefixListId)
		blocks, next := page(list.Value.CIDRs, in.NextToken)
		entries := lists.Map(blocks, func(block netip.Prefix) types.PrefixListEntry {
			return types.PrefixListEntry{Cidr: new(block.String())}
		})
		return &ec2.GetManagedPrefixListEntriesOutput{Entries: entries, NextToken: next}, refusalOf(list, "ec2", "InvalidPrefixListID.NotFound")
	}
	return nil, nil
}

func itself(id string) string { return id }

func (w world) prefixList(id string) snapshot.Fact[snapshot.PrefixList] {
	return lookup(w, func(s *snapshot.Snapshot) snapshot.Fact[snapshot.PrefixList] { return s.Network.PrefixLists[id] })
}

func (w world) describeVPCs(in *ec2.DescribeVpcsInput) (smithy.Serializable, error) {
	vpc := lookup(w.inVPC(in.Filters), func(s *snapshot.Snapshot) snapshot.Fact[snapshot.VPC] { return s.Network.VPC })
	if vpc.State == snapshot.Absent {
		return &ec2.DescribeVpcsOutput{}, nil
	}
	return &ec2.DescribeVpcsOutput{Vpcs: []types.Vpc{vpcShape(vpc.Value)}}, refusalOf(vpc, "ec2", "")
}

func (w world) describeVPCAttribute(in *ec2.DescribeVpcAttributeInput) (smithy.Serializable, error) {
	support := in.Attribute == types.VpcAttributeNameEnableDnsSupport
	here := lists.Filter(w, func(s *snapshot.Snapshot) bool { return s.Cluster.VPCID == *in.VpcId })
	on := lookup(here, func(s *snapshot.Snapshot) snapshot.Fact[bool] {
		if support {
			return s.Network.DNSSupport
		}
		return s.Network.DNSHostnames
	})
	value := &types.AttributeBooleanValue{Value: &on.Value}
	output := &ec2.DescribeVpcAttributeOutput{EnableDnsSupport: onlyIf(support, value), EnableDnsHostnames: onlyIf(!support, value)}
	return output, refusalOf(on, "ec2", "InvalidVpcID.NotFound")
}
