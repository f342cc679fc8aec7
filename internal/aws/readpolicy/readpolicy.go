// Package readpolicy turns the reads of an audit into IAM statements, each on the narrowest
// resources that AWS authorizes it on.
package readpolicy

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/eksaudit/eksaudit/internal/model/lists"
)

const wildcard = "*"

// Scope is where the reads are made. Whatever is left empty becomes a wildcard.
type Scope struct {
	Partition, Account string
	Regions            []string
}

// Statement allows some actions on some resources.
type Statement struct {
	Effect    string
	Actions   []string  `json:"Action"`
	Resources []string  `json:"Resource"`
	Condition Condition `json:",omitzero"`
}

// Condition narrows a statement that allows more than a read. No read has one.
type Condition struct {
	StringEquals struct {
		ResourceOrgID string `json:"aws:ResourceOrgID"`
	} `json:",omitzero"`
	StringLike struct {
		ViaService string `json:"kms:ViaService"`
	} `json:",omitzero"`
	AllEqual struct {
		LeadingKeys []string `json:"dynamodb:LeadingKeys"`
	} `json:"ForAllValues:StringEquals,omitzero"`
}

// Statements gives one statement for each kind of resource. An action that is not known to be a
// read is an error, so that nothing is granted on "*" by oversight.
func Statements(actions []string, scope Scope) ([]Statement, error) {
	byKind := map[string][]string{}
	for _, action := range lists.Sorted(append(Implied(actions), actions...)) {
		kind, err := kindRead(action)
		if err != nil {
			return nil, err
		}
		byKind[kind] = append(byKind[kind], action)
	}
	statement := func(kind string) Statement {
		return Statement{Effect: "Allow", Actions: byKind[kind], Resources: scope.everyOfKind(kind)}
	}
	return lists.Map(slices.Sorted(maps.Keys(byKind)), statement), nil
}

func (s Scope) everyOfKind(kind string) []string {
	service, types, _ := strings.Cut(kind, ":")
	accounts, regions := []string{cmp.Or(s.Account, wildcard)}, s.Regions
	switch kind {
	case unscoped:
		return []string{wildcard}
	case "route53:hostedzone":
		accounts = []string{""}
	case "iam:policy":
		accounts = append(accounts, "aws")
	case "ec2:prefix-list", "ec2:vpc", "kms:key": // These may belong to AWS, or be shared by another account.
		accounts = []string{wildcard}
	}
	if service == "iam" || service == "route53" {
		regions = []string{""}
	} else if len(regions) == 0 {
		regions = []string{wildcard}
	}
	var arns []string
	for _, region := range regions {
		for _, account := range accounts {
			for each := range strings.SplitSeq(types, ",") {
				arns = append(arns, strings.Join([]string{"arn", cmp.Or(s.Partition, wildcard), service, region, account, strings.TrimPrefix(each+"/*", "/")}, ":"))
			}
		}
	}
	return arns
}
