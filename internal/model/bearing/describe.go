package bearing

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/eksaudit/eksaudit/events"
	"github.com/eksaudit/eksaudit/internal/model/lists"
	"github.com/eksaudit/eksaudit/internal/model/prose"
	"github.com/eksaudit/eksaudit/internal/model/ref"
	"github.com/eksaudit/eksaudit/shared/snapshot"
)

// Describe says what a call did or, if it failed, would have done: "revoked ingress on sg-1: TCP 5432 from sg-2".
func Describe(change events.Change) string {
	verb, noun := wordsOf(change.API)
	rest := objectOf(change, noun)
	if change.Failed() {
		return strings.TrimSpace("tried to " + verb + " " + rest)
	}
	return strings.TrimSpace(pastOf(verb) + " " + rest)
}

var capitalised = regexp.MustCompile(`[A-Z]+[a-z0-9]*`)

// wordsOf splits an API's name into its verb and the rest.
func wordsOf(api string) (verb, noun string) {
	verb, noun, _ = strings.Cut(strings.ToLower(strings.Join(capitalised.FindAllString(api, -1), " ")), " ")
	return verb, spelling.Replace(noun)
}

var spelling = strings.NewReplacer("vpc", "VPC", "acl", "ACL", "nat gateway", "NAT gateway", "dhcp", "DHCP", "nodegroup", "node group", "addon", "add-on",
	"open idconnect", "OIDC", "idto", "id to", "idfrom", "id from", "ebs", "EBS", "kms", "KMS", "vpn", "VPN", "cidr", "CIDR", "or update tags", "tags")

func pastOf(verb string) string {
	irregular := map[string]string{"put": "put", "set": "set", "reset": "reset", "modify": "modified", "apply": "applied", "cancel": "cancelled"}
	return cmp.Or(irregular[verb], strings.TrimSuffix(verb, "e")+"ed")
}

// objectOf follows the verb.
func objectOf(change events.Change, noun string) string {
	var details events.Details
	if change.Details != nil {
		details = *change.Details
	}
	ids := lists.Map(change.Resources, spell)
	if change.Kind == events.KindTemplate && len(ids) == 2 { // its id and its name
		ids = []string{ids[0] + " (" + ref.Name(change.Resources[1]) + ")"}
	}
	first, all := cmp.Or(ids...), prose.Some(ids...)
	onto := "to"
	if strings.HasPrefix(change.API, "De") || strings.HasPrefix(change.API, "Dis") || strings.HasPrefix(change.API, "Remove") {
		onto = "from"
	}
	switch api := change.API; {
	case len(ids) == 0:
		return strings.TrimSpace(noun + " " + change.Subject)
	case strings.HasSuffix(api, "Ingress"):
		return "ingress on " + first + ": " + groupRules(change, "from")
	case strings.HasSuffix(api, "Egress"):
		return "egress on " + first + ": " + groupRules(change, "to")
	case api == "ModifySecurityGroupRules":
		return "rules of " + first + ", which are now: " + groupRules(change, "with")
	case change.Kind == events.KindSecurityGroup && strings.HasSuffix(api, "Attribute"):
		return "the security groups of " + first + ", which are now " + prose.Some(ids[1:]...)
	case change.Kind == events.KindNetworkACL && len(details.Rules) > 0:
		return aclRule(change, details.Rules[0], first)
	case change.Kind == events.KindPrefixList && len(details.Rules) > 0:
		return "prefix list " + first + ", which loses " + prose.Some(lists.Map(details.Rules, func(rule events.Rule) string { return rule.Peer })...)
	case details.Destination != "":
		return "the route to " + details.Destination + " in " + first
	case details.InlinePolicy != "":
		return "inline policy " + details.InlinePolicy + " of " + first
	case (api == "AttachRolePolicy" || api == "DetachRolePolicy" || strings.HasSuffix(api, "InstanceProfile")) && len(ids) == 2:
		if change.Kind == events.KindPrincipal {
			slices.Reverse(ids)
			return ids[0] + " " + onto + " " + ids[1]
		}
		return ids[1] + " " + onto + " " + first
	case change.Kind == events.KindRefusedToken:
		return first + " with a web identity"
	case change.Kind == events.KindTrust:
		return "the trust policy of " + first
	case len(details.Versions) > 0:
		return "version " + strings.Trim(fmt.Sprint(details.Versions), "[]") + " of " + prose.And(ids...)
	case len(change.Tags) > 0:
		return prose.Agree(len(change.Tags), "tag ", "tags ") + prose.Some(lists.Map(change.Tags, spellTag)...) + " on " + all
	case change.Service == "eks" && change.Subject != "":
		return noun + linkTo(noun) + change.Subject + settings(details)
	case strings.HasPrefix(first, noun+" "):
		return all + settings(details)
	}
	return noun + linkTo(noun) + all + settings(details)
}

// linkTo tells a call on a resource, "subnet subnet-1", from one on a part of it, "subnet attribute of subnet-1".
func linkTo(noun string) string {
	parts := []string{"attribute", "attributes", "config", "version", "policy", "boundary", "tags", "entry", "groups", "subnets", "grant", "listener"}
	if words := strings.Fields(noun); len(words) > 0 && slices.Contains(parts, words[len(words)-1]) && noun != "policy" {
		return " of "
	}
	return " "
}

// spell turns "role/web" into "role web", and a policy's ARN into its name.
func spell(id string) string {
	kind, name, prefixed := strings.Cut(id, "/")
	switch {
	case strings.HasPrefix(id, "arn:") && strings.HasSuffix(kind, ":policy"):
		return "policy " + ref.Name(id)
	case prefixed && !strings.HasPrefix(id, "arn:"):
		return strings.ReplaceAll(kind, "-", " ") + " " + name
	}
	return id
}

func spellTag(tag events.Tag) string { return strings.TrimSuffix(tag.Key+"="+tag.Value, "=") }

func groupRules(change events.Change, towards string) string {
	switch {
	case change.Details == nil:
		return "a rule whose ports and peer the record does not show"
	case len(change.Details.Rules) == 0:
		return "no rule matched, so nothing changed"
	}
	return prose.And(lists.Map(change.Details.Rules, func(rule events.Rule) string {
		return Traffic(trafficOf(rule)) + " " + towards + " " + cmp.Or(rule.Peer, "a peer that the record does not show")
	})...)
}

func aclRule(change events.Change, rule events.Rule, acl string) string {
	side, towards, action := "inbound", "from", "allow"
	if rule.Egress {
		side, towards = "outbound", "to"
	}
	if rule.Deny {
		action = "deny"
	}
	named := fmt.Sprintf("%s rule %d of %s", side, rule.Number, acl)
	if change.API == "DeleteNetworkAclEntry" {
		return named
	}
	return fmt.Sprintf("%s: %s %s %s %s", named, action, Traffic(trafficOf(rule)), towards, rule.Peer)
}

func trafficOf(rule events.Rule) snapshot.Traffic {
	return snapshot.Traffic{Protocol: snapshot.Protocol(rule.Protocol), From: rule.From, To: rule.To}
}

// Traffic reads "TCP 5432", "UDP 1-1024" or "all traffic".
func Traffic(traffic snapshot.Traffic) string {
	name := map[snapshot.Protocol]string{snapshot.TCP: "TCP", snapshot.UDP: "UDP"}[traffic.Protocol]
	switch {
	case traffic.Protocol == snapshot.AnyProtocol:
		return "all traffic"
	case name == "":
		return fmt.Sprint("IP protocol ", int(traffic.Protocol))
	case traffic.From <= 1 && traffic.To == 65535:
		return "all " + name
	case traffic.From == traffic.To:
		return fmt.Sprint(name, " ", traffic.From)
	}
	return fmt.Sprint(name, " ", traffic.From, "-", traffic.To)
}

func settings(details events.Details) string {
	if len(details.Settings) == 0 {
		return ""
	}
	return ": " + strings.Join(lists.Map(details.Settings, func(setting events.Setting) string {
		return strings.TrimSuffix(setting.Name+"="+strings.Join(setting.Values, ","), "=")
	}), ", ")
}
