package config

import (
	"strings"
	"testing"
)

func TestAMistakeInAnExpectationNamesItsLineAndKey(t *testing.T) {
	for item, want := range map[string]string{
		"reach: {from: nodes, to: sg-0abc, port: 5432}":                                   `f:4: clusters.prod.expect[0].reach.to: "sg-0abc" is not an id`,
		"reach:\n          from: node\n          to: internet\n          port: 1":         "f:5: clusters.prod.expect[0].reach.from: ",
		"reach: {from: nodes, to: 10.0.0.0/16, port: 1}":                                  "is a range",
		"reach: {from: nodes, to: internet}":                                              "port: give one",
		"reach: {from: nodes, to: internet, port: 1, protocol: icmp}":                     "give tcp or udp",
		"reach:\n        from: nodes":                                                     `unknown key "from"`,
		"reach:":                                                                          "is empty",
		"name: orders":                                                                    "exactly one of",
		"{can: {as: a/b, action: 's3:GetObject'}, access: {principal: x}}":                "exactly one of",
		"can: {as: web, action: 's3:GetObject'}":                                          "NAMESPACE/NAME",
		"can: {as: a/b, action: 's3:*'}":                                                  "not one action",
		"can: {as: a/b, action: 's3:GetObject', resource: 's3://orders'}":                 "arn:aws:s3:::BUCKET/KEY",
		"can: {as: a/b, action: 's3:GetObject', context: [vpc-1]}":                        "not a condition key",
		"access: {principal: admin}":                                                      "not the ARN",
		"{severity: urgent, access: {principal: 'arn:aws:iam::111122223333:root'}}":       "severity must be",
		"can: {as: a/b, action: 'a:b'}\n      - can: {as: a/b, action: 'a:b'}":            "f:5: clusters.prod.expect[1] repeats",
		"can: {as: a/b, action: 'a:b'}" + strings.Repeat("\n      - name: one more", 100): "may have 100",
	} {
		if _, err := Parse("f", []byte("clusters:\n  prod:\n    expect:\n      - "+item)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.80q gives %v, want %q", item, err, want)
		}
	}
}

func TestAnEmptyListOfExpectationsIsNone(t *testing.T) {
	if settings, err := Parse("f", []byte("clusters: {prod: {expect: []}}")); err != nil || settings.Clusters["prod"].Expect != nil {
		t.Errorf("got %#v, %v", settings.Clusters, err)
	}
}
