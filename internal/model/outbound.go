package model

import (
	"cmp"
	"slices"
	"strings"

	"github.com/eksaudit/eksaudit/internal/model/component"
	"github.com/eksaudit/eksaudit/internal/model/lists"
	"github.com/eksaudit/eksaudit/shared/reach"
	"github.com/eksaudit/eksaudit/shared/snapshot"
)

// PublicAPI stands, among services, for the cluster's own endpoint where that is only public.
const PublicAPI = "the cluster's public endpoint"

// Service is an AWS service that nodes call, by the name of its VPC endpoint.
type Service struct {
	Name string
	Why  string
	// Needs are what its endpoint's policy must allow the node role, or anyone if foreignCaller is set.
	Needs []component.Need
	// foreignCaller marks calls that no principal of this account signs.
	foreignCaller bool
}

// The services that nodes call.
var (
	registryAPI = Service{Name: "ecr.api", Why: "sign in to ECR", Needs: component.PullingNeeds[:1]}
	registry    = Service{Name: "ecr.dkr", Why: "pull images", Needs: component.PullingNeeds[1:]}
	// A layer's URL is signed by ECR, as a role in an account of its own.
	LayerStore    = Service{Name: "s3", Why: "download image layers", Needs: []component.Need{component.DownloadingLayers}, foreignCaller: true}
	ComputeAPI    = Service{Name: "ec2", Why: "call EC2 for their names and pod addresses", Needs: component.Joining.Needs[:1]}
	podCredential = Service{Name: "eks-auth", Why: "get Pod Identity credentials", Needs: component.PodIdentityAgent.Needs}
	TokenService  = Service{Name: "sts", Why: "get credentials for service accounts", foreignCaller: true, Needs: []component.Need{{
		Action: "sts:AssumeRoleWithWebIdentity", Resource: "arn:{partition}:iam::{account}:role/*", Why: "a pod trades its token for its role",
	}}}
)

// servicesOf lists what a node set is known to call.
func (a *Audit) servicesOf(set *NodeSet) []Service {
	services := []Service{registryAPI, registry, LayerStore}
	if set.BootsAsItsRole() {
		services = append(services, ComputeAPI)
	}
	if slices.ContainsFunc(a.Addons.Items, func(addon snapshot.Addon) bool { return addon.RoleARN != "" && a.Runs(addon.Name, set) }) || a.runsPodsWithRoles(set) {
		services = append(services, TokenService)
	}
	if set.Kind != FargateProfile && len(a.PodIdentities.Items) > 0 {
		services = append(services, podCredential)
	}
	for _, row := range a.callers() {
		for _, api := range row.APIs {
			if a.Runs(row.Name, set) && !slices.ContainsFunc(services, func(called Service) bool { return called.Name == api }) {
				services = append(services, Service{Name: api, Why: row.Job})
			}
		}
	}
	if !a.Cluster.PrivateEndpoint {
		services = append(services, Service{Name: PublicAPI, Why: "join the cluster"})
	}
	return services
}

// findCallers lists the installed components that are seen to call the APIs of their rows.
func (a *Audit) findCallers() []component.Component {
	return lists.Filter(component.All, func(row component.Component) bool {
		if row.Name == component.Karpenter && a.pinsImages() {
			return false
		}
		return len(row.APIs) > 0 && a.installed(row.Name) && (row.Unless == "" || slices.ContainsFunc(a.IdentitiesOf(row.Name), a.DoesItsJob))
	})
}

// runsPodsWithRoles reports whether a pod on the set takes a role through the OIDC provider. Where pods
// were not read, only the known controllers count, since an application may be kept to other nodes.
func (a *Audit) runsPodsWithRoles(set *NodeSet) bool {
	// The usual case needs no pod to be located.
	if _, captured := a.EndpointFor(TokenService.Name, cmp.Or(set.SubnetIDs...)); !captured && lists.Every(set.SubnetIDs, func(id string) bool {
		return WayToAWS(a.Reach, id).Verdict == reach.Open
	}) {
		return false
	}
	return slices.ContainsFunc(a.Identities(), func(i Identity) bool {
		switch {
		case !i.ByOIDC() || !i.Running() || i.Addon != "" && len(i.Workloads) == 0:
			return false
		case len(i.Workloads) == 0:
			return i.Component.Name != "" && a.Runs(i.Component.Name, set)
		}
		return slices.ContainsFunc(i.Workloads, func(w snapshot.Workload) bool { return a.Holds(set, w) == Yes })
	})
}

// OutboundPath is how one node set, in one of its subnets, reaches the services that it calls.
type OutboundPath struct {
	Set      *NodeSet
	SubnetID string
	Exit     reach.Exit
	// Captured are the services that an endpoint serves, even where there is a way out.
	Captured []Capture
	// Outside are those that must be reached over the internet. Where the VPC's endpoints are not all
	// known, a service may be in neither list.
	Outside []Service
	// Remote are those whose names a private hosted zone takes, in a subnet with a route to another network.
	Remote []Service
}

// Capture is a service whose calls an endpoint of the VPC takes.
type Capture struct {
	Service
	Endpoint snapshot.Endpoint
}

// Paths works out every node set's, and records what keeps it from knowing.
func (p *Pass) Paths() []OutboundPath {
	p.Unknown(WhyIncomplete("VPC endpoints", p.Network.Endpoints))
	p.Unknown(WhyIncomplete("route tables", p.Network.RouteTables))
	p.Unknown(WhyIncomplete("add-ons", p.Addons))
	p.Unknown(WhyIncomplete("Pod Identity associations", p.PodIdentities))
	var all []OutboundPath
	for _, set := range p.NodeSets() {
		// Auto Mode picks among the cluster's subnets, and no node shows yet which it will take.
		if set.Kind == AutoModePool && len(set.Instances) == 0 {
			set = p.inPrivateSubnets(set)
		}
		services := p.servicesOf(set)
		for _, id := range set.SubnetIDs {
			switch subnet, table := p.Reach.Subnet(id), p.Reach.Table(id); {
			case subnet.State == snapshot.Absent:
				continue
			case subnet.State == snapshot.Unknown && table.State == snapshot.Present && table.Value.Main:
				// A subnet that is gone would seem to use the main table too.
				p.Unknown(WhyIncomplete("subnets", p.Network.Subnets))
				continue
			}
			o := OutboundPath{Set: set, SubnetID: id, Exit: WayToAWS(p.Reach, id)}
			for _, called := range services {
				if endpoint, found := p.EndpointFor(called.Name, id); found {
					o.Captured = append(o.Captured, Capture{called, endpoint})
				} else if p.hasZone(called.Name) && OtherNetwork(p.TableByID(o.Exit.TableID)) != "" {
					o.Remote = append(o.Remote, called)
				} else if p.hasNoEndpoint(called, o) {
					o.Outside = append(o.Outside, called)
				}
			}
			all = append(all, o)
		}
	}
	return all
}

// hasNoEndpoint is asked of a service for which none was found. Even where endpoints are hidden, as
// in a shared VPC, a table shows that it has no S3 gateway, and a dead route that it was meant to be used.
func (a *Audit) hasNoEndpoint(called Service, o OutboundPath) bool {
	if a.Network.Endpoints.Complete || called.Name == PublicAPI {
		return true
	}
	toGateway := func(route snapshot.Route) bool {
		return route.PrefixListID != "" && strings.HasPrefix(route.Target, "vpce-")
	}
	return called.Name == LayerStore.Name && o.Exit.Verdict == reach.Blocked && !slices.ContainsFunc(a.TableByID(o.Exit.TableID).Routes, toGateway)
}

// Placed is false for a new template, whose subnets are only a guess.
func (n *NodeSet) Placed() bool { return !n.Proposed || n.Name != "" }

// inPrivateSubnets narrows a set to its private subnets, if it has any.
func (a *Audit) inPrivateSubnets(set *NodeSet) *NodeSet {
	narrowed := *set
	if private := lists.Filter(set.SubnetIDs, func(id string) bool { return !a.Reach.Public(id).Value }); len(private) > 0 {
		narrowed.SubnetIDs = private
	}
	return &narrowed
}

// EndpointFor finds the endpoint that a subnet's calls to a service go to: a gateway on its route
// table, or an interface endpoint whose private DNS, or a hosted zone in its place, takes the service's name.
func (a *Audit) EndpointFor(name, subnetID string) (snapshot.Endpoint, bool) {
	table := a.Reach.Table(subnetID)
	live := lists.Filter(a.Network.Endpoints.Items, func(endpoint snapshot.Endpoint) bool {
		return endpoint.Service == name && (endpoint.State == "available" || strings.HasPrefix(endpoint.State, "pending"))
	})
	for _, endpoint := range live {
		if endpoint.Gateway && table.State == snapshot.Present && slices.Contains(endpoint.RouteTableIDs, table.Value.ID) {
			return endpoint, true
		}
	}
	for _, endpoint := range live {
		if !endpoint.Gateway && (endpoint.PrivateDNS || a.hasZone(name)) {
			return endpoint, true
		}
	}
	return snapshot.Endpoint{}, false
}

func (a *Audit) hasZone(service string) bool {
	return service != PublicAPI && ZoneFor(a.Network.HostedZones.Items, service, a.Cluster.Region) != ""
}

// isolated reports whether the subnet has no route out because it is meant to use endpoints.
func (a *Audit) isolated(o OutboundPath) bool {
	return o.Exit.Cause == reach.NoRoute && a.Network.Endpoints.Complete && slices.ContainsFunc(a.Network.Endpoints.Items, NodesUse)
}

func (a *Audit) mayBeIsolated(o OutboundPath) bool {
	return a.isolated(o) || o.Exit.Cause == reach.NoRoute && (!a.Network.Endpoints.Complete || len(o.Remote) > 0 && len(o.Outside) == 0)
}

// NodesUse tells an interface endpoint that every node needs.
func NodesUse(endpoint snapshot.Endpoint) bool {
	return !endpoint.Gateway && endpoint.State != "deleted" && slices.Contains([]string{registryAPI.Name, registry.Name, ComputeAPI.Name}, endpoint.Service)
}

// SetsOf gives each path's node set once.
func SetsOf(paths []OutboundPath) []*NodeSet {
	return lists.Distinct(paths, func(o OutboundPath) *NodeSet { return o.Set })
}

// SubnetsOf gives each path's subnet once.
func SubnetsOf(paths []OutboundPath) []string {
	return lists.Distinct(paths, func(o OutboundPath) string { return o.SubnetID })
}

// IDs are the subnet, and the tables and gateways that the path takes.
func (o OutboundPath) IDs() []string { return append([]string{o.SubnetID}, o.Exit.Path()...) }

// OutsideOf lists the services that the paths must reach over the internet.
func OutsideOf(paths []OutboundPath) []Service {
	return lists.FlatMap(paths, func(o OutboundPath) []Service { return o.Outside })
}

// PathFault starts a fault that stops the running nodes on these paths.
func (a *Audit) PathFault(subject, title string, paths []OutboundPath) Fault {
	sets := SetsOf(paths)
	return Fault{Subject: subject, Title: title, Impact: ImpactOn(sets), Hurts: sets, RestsOn: a.RoutingOf(paths)}
}

// RoutingOf lists what decides these paths' way out, for attribution.
func (a *Audit) RoutingOf(paths []OutboundPath) []string {
	ids := lists.Unique(lists.FlatMap(paths, OutboundPath.IDs))
	for _, table := range a.Network.RouteTables.Items {
		for _, association := range table.Associations {
			if slices.Contains(ids, association.SubnetID) {
				ids = append(ids, association.ID)
			}
		}
	}
	return ids
}

// PathState is what becomes of the calls that no endpoint of the VPC takes.
type PathState int

// The states of a path.
const (
	// notNeeded is a path that nothing takes.
	notNeeded PathState = iota
	pathOpen
	pathUnknown
	byProxy
	byOtherNetwork
	NoRoute
	// NoEndpoint is a subnet that is isolated on purpose, and lacks an endpoint.
	NoEndpoint
	NoPublicAddress
	EgressClosed
)

// StateOf is RouteState, and then asks whether the nodes themselves can use an open route.
func (p *Pass) StateOf(o OutboundPath) PathState {
	switch state := p.RouteState(o); {
	case state != pathOpen:
		return state
	case o.Exit.Direct && o.Set.Placed() && p.LacksPublicAddress(o):
		return NoPublicAddress
	case p.shutIn(o):
		return EgressClosed
	}
	return pathOpen
}

// RouteState follows a path as far as its routes go, and records why if it cannot tell.
func (p *Pass) RouteState(o OutboundPath) PathState {
	blocked := o.Exit.Verdict == reach.Blocked
	if len(o.Remote) > 0 && !p.Proxied(o.Set) {
		p.Unknown(p.whyRemote(o))
	}
	switch {
	case p.Hints.Proxy:
		p.Unknown("the configuration declares a proxy, and AWS does not show what it can reach")
		return byProxy
	case p.Proxied(o.Set):
		if o.Exit.Verdict != reach.Open {
			p.Unknown("the user data of " + o.Set.String() + " sets a proxy, and AWS does not show what it can reach")
		}
		return byProxy
	case blocked && o.Set.BootUnknown != "":
		p.Unknown(o.Set.BootUnknown)
		return pathUnknown
	case blocked && !p.mayBeIsolated(o):
		return NoRoute
	case len(o.Outside) == 0 && len(o.Remote) > 0:
		return byOtherNetwork
	case len(o.Outside) == 0 && p.Network.Endpoints.Complete:
		return notNeeded
	case blocked && p.isolated(o):
		return NoEndpoint
	case blocked || len(o.Outside) == 0:
		return pathUnknown // the endpoints are not all known
	case o.Exit.Verdict == reach.Unknown:
		p.Unknown(o.Exit.Reason)
		return pathUnknown
	}
	return pathOpen
}
