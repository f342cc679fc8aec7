package e2e

import (
	"cmp"
	"encoding/json"
	"maps"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
)

const (
	importFindings = "securityhub:BatchImportFindings"
	zonesPath      = "/2013-04-01/hostedzone"
)

// call is what IAM would be asked about a function's request.
type call struct{ function, action, resource string }

// request is a signed request to any service.
type request struct {
	caller, region, service string
	http                    *http.Request
	body                    []byte
}

func (r request) form() url.Values {
	form, _ := url.ParseQuery(string(r.body)) // A body in JSON gives none of the fields looked for.
	return form
}

// efsReads are by the last part of the path.
var efsReads = map[string]string{
	"file-systems": "DescribeFileSystems", "access-points": "DescribeAccessPoints", "policy": "DescribeFileSystemPolicy",
	"mount-targets": "DescribeMountTargets", "security-groups": "DescribeMountTargetSecurityGroups",
}

func (r request) action() string {
	if read := efsReads[path.Base(r.http.URL.Path)]; read != "" && r.service == "elasticfilesystem" && r.http.Method == http.MethodGet {
		return r.service + ":" + read
	}
	target := strings.TrimPrefix(path.Ext(r.http.Header.Get("X-Amz-Target")), ".")
	switch action := r.service + ":" + cmp.Or(target, r.form().Get("Action"), r.http.URL.Path); action {
	case "securityhub:/findings/import":
		return importFindings
	case "route53:" + zonesPath:
		return "route53:ListHostedZones"
	case "route53:" + zonesPath + "/" + path.Base(r.http.URL.Path):
		return "route53:GetHostedZone"
	case "sqs:SendMessageBatch": // IAM knows the batch under the single call's name.
		return "sqs:SendMessage"
	default:
		return action
	}
}

// resources are those on which AWS authorizes the request; "*" where it has none.
func (r request) resources(action string) []string {
	arn := func(region, resource string) string {
		return "arn:aws:" + r.service + ":" + region + ":" + accountID + ":" + resource
	}
	var input struct {
		TableName, QueueURL, QueueName, KeyID, Name, TrailName, SecretID string
		RequestItems                                                     map[string]json.RawMessage
		Findings                                                         []struct{ ProductARN string }
	}
	_ = json.Unmarshal(r.body, &input) // A form gives none of the fields.
	form := r.form()

	var found []string
	add := func(name, resource string) {
		if name != "" {
			found = append(found, resource)
		}
	}
	for _, table := range append(slices.Collect(maps.Keys(input.RequestItems)), input.TableName) {
		add(table, arn(r.region, "table/"+table))
	}
	for _, finding := range input.Findings {
		found = append(found, finding.ProductARN)
	}
	add(input.QueueURL, arn(r.region, path.Base(input.QueueURL)))
	add(input.SecretID, input.SecretID)
	add(input.QueueName, arn(r.region, input.QueueName))
	add(input.KeyID, arn(r.region, "key/"+path.Base(input.KeyID)))
	for _, field := range []string{"TopicArn", "PolicyArn", "OpenIDConnectProviderArn"} {
		add(form.Get(field), form.Get(field))
	}
	for field, kind := range map[string]string{"RoleName": "role/", "UserName": "user/", "InstanceProfileName": "instance-profile/"} {
		add(form.Get(field), arn("", kind+form.Get(field)))
	}
	switch action {
	case "cloudtrail:GetTrailStatus", "cloudtrail:GetEventSelectors":
		found = append(found, cmp.Or(input.Name, input.TrailName))
	case "elasticfilesystem:DescribeFileSystemPolicy", "elasticfilesystem:DescribeMountTargets", "elasticfilesystem:DescribeMountTargetSecurityGroups":
		found = append(found, arn(r.region, "file-system/any"))
	case "ecr:DescribeRepositories":
		found = append(found, arn(r.region, "repository/*"))
	case "route53:GetHostedZone":
		found = append(found, "arn:aws:route53:::hostedzone/"+path.Base(r.http.URL.Path))
	case "ec2:DescribeVpcAttribute":
		found = append(found, arn(r.region, "vpc/"+form.Get("VpcId")))
	case "ec2:GetManagedPrefixListEntries":
		found = append(found, arn(r.region, "prefix-list/"+form.Get("PrefixListId")))
	}
	if r.service == "eks" {
		resource := eksResource(r.http.URL)
		add(resource, arn(r.region, resource))
	}
	if found == nil {
		return []string{"*"}
	}
	return found
}

// eksResource reads /clusters/NAME/PARTS/ITEM: an item is a resource, and a list is its cluster's.
func eksResource(u *url.URL) string {
	segments := strings.Split(u.EscapedPath(), "/")
	if len(segments) < 3 {
		return ""
	}
	cluster := segments[2]
	if len(segments) < 5 {
		return "cluster/" + cluster
	}
	kind := map[string]string{
		"node-groups": "nodegroup", "fargate-profiles": "fargateprofile", "addons": "addon",
		"access-entries": "access-entry", "pod-identity-associations": "podidentityassociation",
	}[segments[3]]
	switch query := u.Query(); {
	case query.Has("nodegroupName"):
		kind = "nodegroup"
	case query.Has("addonName"):
		kind = "addon"
	case kind == "":
		return "cluster/" + cluster
	}
	return kind + "/" + cluster + "/" + segments[4]
}
