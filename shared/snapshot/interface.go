package snapshot

import (
	"net/netip"
	"slices"
	"strings"

	"github.com/eksaudit/eksaudit/internal/model/lists"
)

// Interfaces are network interfaces of the VPC. Only questions and expectations need them, so a scan reads none.
type Interfaces struct {
	// Named are by the security group, instance, interface or address that a question names.
	Named map[string]List[Interface] `json:"named,omitempty"`
	// Others are all but the nodes' own. They are read for a snapshot that is to be saved.
	Others List[Interface] `json:"others,omitzero"`
}

// Interface is a network interface.
type Interface struct {
	ID       string   `json:"id"`
	SubnetID string   `json:"subnetId"`
	GroupIDs []string `json:"groupIds,omitempty"`
	// InstanceID is set for an instance's primary interface.
	InstanceID string       `json:"instanceId,omitempty"`
	Addresses  []netip.Addr `json:"addresses,omitempty"`
	// Public is set where it has a public IPv4 address.
	Public bool `json:"public,omitempty"`
}

// Is reports whether the interface has this id, instance, security group or address.
func (i Interface) Is(name string) bool {
	return i.ID == name || i.InstanceID == name || slices.Contains(i.GroupIDs, name) ||
		slices.ContainsFunc(i.Addresses, func(address netip.Addr) bool { return address.String() == name })
}

// Of gives the interfaces of a security group, an instance, an interface or an address. The nodes' may be left out.
func (i Interfaces) Of(name string) List[Interface] {
	if named, read := i.Named[name]; read {
		return named
	}
	found := i.Others
	found.Items = lists.Filter(found.Items, func(card Interface) bool { return card.Is(name) })
	if len(found.Items) == 0 && found.Complete && !strings.HasPrefix(name, "sg-") && !strings.HasPrefix(name, "i-") {
		return List[Interface]{Reason: "it may be a node's or a pod's, and a saved snapshot leaves those out"}
	}
	return found
}
