package fakeaws

import (
	"net/netip"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/eksaudit/eksaudit/internal/model/lists"
	"github.com/eksaudit/eksaudit/shared/snapshot"
)

// describeInterfaces serves a snapshot's Others, and the primary interface of each node.
func (w world) describeInterfaces(in *ec2.DescribeNetworkInterfacesInput) (*ec2.DescribeNetworkInterfacesOutput, error) {
	all := merged(w.inVPC(in.Filters), func(s *snapshot.Snapshot) snapshot.List[snapshot.Interface] {
		return snapshot.All(slices.Concat(s.Network.Interfaces.Others.Items, lists.Map(s.Compute.Instances.Items, func(node snapshot.Instance) snapshot.Interface {
			return snapshot.Interface{ID: "en" + node.ID, InstanceID: node.ID, SubnetID: node.SubnetID, GroupIDs: node.GroupIDs, Public: node.PublicIP != ""}
		}))...)
	}, func(card snapshot.Interface) string { return card.ID })
	asked := narrowed(all, func(card snapshot.Interface) bool {
		anyPasses := func(name string, values []string) bool {
			return slices.ContainsFunc(append(values, ""), func(value string) bool { return passes(in.Filters, name, value) })
		}
		addresses := func(ofFamily func(netip.Addr) bool) []string {
			return lists.Map(lists.Filter(card.Addresses, ofFamily), netip.Addr.String)
		}
		return passes(in.Filters, "network-interface-id", card.ID) && passes(in.Filters, "attachment.instance-id", card.InstanceID) &&
			anyPasses("group-id", slices.Clone(card.GroupIDs)) && anyPasses("private-ip-address", addresses(netip.Addr.Is4)) &&
			anyPasses("ipv6-addresses.ipv6-address", addresses(netip.Addr.Is6))
	})
	items, next, err := pageOf(asked, "ec2", in.NextToken, interfaceShape)
	return &ec2.DescribeNetworkInterfacesOutput{NetworkInterfaces: items, NextToken: next}, err
}

func interfaceShape(card snapshot.Interface) types.NetworkInterface {
	shape := types.NetworkInterface{
		NetworkInterfaceId: &card.ID, SubnetId: &card.SubnetID, Attachment: &types.NetworkInterfaceAttachment{InstanceId: optional(card.InstanceID)},
		Groups: lists.Map(card.GroupIDs, func(id string) types.GroupIdentifier { return types.GroupIdentifier{GroupId: &id} }),
	}
	if card.Public {
		shape.Association = &types.NetworkInterfaceAssociation{PublicIp: new("203.0.113.99")}
	}
	for _, address := range card.Addresses {
		if address.Is6() {
			shape.Ipv6Addresses = append(shape.Ipv6Addresses, types.NetworkInterfaceIpv6Address{Ipv6Address: new(address.String())})
		} else {
			shape.PrivateIpAddresses = append(shape.PrivateIpAddresses, types.NetworkInterfacePrivateIpAddress{PrivateIpAddress: new(address.String())})
		}
	}
	return shape
}
