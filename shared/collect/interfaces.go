package collect

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/eksaudit/eksaudit/internal/aws/call"
	"github.com/eksaudit/eksaudit/internal/model/lists"
	"github.com/eksaudit/eksaudit/shared/snapshot"
)

type interfaceList = snapshot.List[snapshot.Interface]

// attachedInterface knows its instance even where it is not the primary one.
type attachedInterface struct {
	snapshot.Interface
	attachedTo string
}

func (r *reading) interfaces(compute func() snapshot.Compute) (read snapshot.Interfaces) {
	names := r.askedEnds()
	for at, wait := range each(names, func(name string) func() interfaceList {
		return start(r, func() interfaceList { return r.interfacesOf(name) })
	}) {
		if read.Named == nil {
			read.Named = map[string]interfaceList{}
		}
		read.Named[names[at]] = wait()
	}
	if r.forAnyQuestion {
		nodes := map[string]bool{}
		// No check needs these, so their failure is not the audit's.
		cards, err := r.listInterfaces()
		all := snapshot.All(cards...)
		if err != nil {
			all.Complete, all.Reason = false, call.Action(err)+" "+call.Outcome(err)
		}
		for _, node := range compute().Instances.Items {
			nodes[node.ID] = true
		}
		others := lists.Filter(all.Items, func(card attachedInterface) bool { return !nodes[card.attachedTo] })
		read.Others = withItems(all, each(others, func(card attachedInterface) snapshot.Interface { return card.Interface }))
	}
	return read
}

// interfacesOf keeps one of those that are alike, since a group may be on thousands.
func (r *reading) interfacesOf(name string) interfaceList {
	by := "private-ip-address"
	switch prefix, _, _ := strings.Cut(name, "-"); {
	case prefix == "sg":
		by = "group-id"
	case prefix == "i":
		by = "attachment.instance-id"
	case prefix == "eni":
		by = "network-interface-id"
	case strings.Contains(name, ":"):
		by = "ipv6-addresses.ipv6-address"
	}
	found := r.describeInterfaces(filter(by, name)...)
	if address, err := netip.ParseAddr(name); err == nil && address.Is4() && !address.IsPrivate() && len(found.Items) == 0 {
		found = joined(found, r.describeInterfaces(filter("association.public-ip", name)...))
	}
	kept := lists.UniqueBy(lists.Filter(found.Items, func(card attachedInterface) bool { return card.Is(name) }), func(card attachedInterface) string {
		return fmt.Sprint(card.SubnetID, card.GroupIDs, card.PublicIP.IsValid(), slices.ContainsFunc(card.Addresses, netip.Addr.Is6))
	})
	return withItems(found, each(kept, func(card attachedInterface) snapshot.Interface { return card.Interface }))
}

func (r *reading) describeInterfaces(narrower ...types.Filter) snapshot.List[attachedInterface] {
	cards, err := r.listInterfaces(narrower...)
	return listOf(r, cards, err)
}

func (r *reading) listInterfaces(narrower ...types.Filter) ([]attachedInterface, error) {
	filters := slices.Concat(filter("vpc-id", r.cluster.VPCID), narrower)
	pages := ec2.NewDescribeNetworkInterfacesPaginator(r.api.ec2, &ec2.DescribeNetworkInterfacesInput{Filters: filters, MaxResults: ec2Page})
	cards, err := sharedPages(r, pages, func(page *ec2.DescribeNetworkInterfacesOutput) []attachedInterface {
		return each(page.NetworkInterfaces, interfaceOf)
	}, lists.FlatMap(filters, func(f types.Filter) []string { return append([]string{val(f.Name)}, f.Values...) })...)
	return sortedBy(slices.Clone(cards), func(card attachedInterface) string { return card.ID }), err
}

func interfaceOf(card types.NetworkInterface) attachedInterface {
	link := val(card.Attachment)
	found := attachedInterface{attachedTo: val(link.InstanceId), Interface: snapshot.Interface{
		ID: val(card.NetworkInterfaceId), SubnetID: val(card.SubnetId),
		GroupIDs: set(each(card.Groups, func(group types.GroupIdentifier) string { return val(group.GroupId) })),
	}}
	found.PublicIP, _ = netip.ParseAddr(val(val(card.Association).PublicIp)) // zero for none
	if val(link.DeviceIndex) == 0 && val(link.NetworkCardIndex) == 0 {
		found.InstanceID = found.attachedTo
	}
	for _, text := range set(slices.Concat([]string{val(card.PrivateIpAddress)},
		each(card.PrivateIpAddresses, func(own types.NetworkInterfacePrivateIpAddress) string { return val(own.PrivateIpAddress) }),
		each(card.Ipv6Addresses, func(own types.NetworkInterfaceIpv6Address) string { return val(own.Ipv6Address) }))) {
		if address, err := netip.ParseAddr(text); err == nil {
			found.Addresses = append(found.Addresses, address)
		}
	}
	return found
}
