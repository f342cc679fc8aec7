package instancexml

import (
	"io"
	"net/http"
	"reflect"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/eksaudit/eksaudit/internal/aws/call"
)

// describe answers each attempt with the next body, and then with the last.
func describe(t *testing.T, option func(*ec2.Options), bodies ...func() io.Reader) (*ec2.DescribeInstancesOutput, error) {
	cfg := aws.Config{Region: "eu-west-1", BaseEndpoint: new("http://127.0.0.1"), HTTPClient: smithyhttp.ClientDoFunc(func(*http.Request) (*http.Response, error) {
		body := bodies[0]()
		bodies = bodies[min(1, len(bodies)-1):]
		return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(body)}, nil
	})}
	return ec2.NewFromConfig(call.Config(cfg, 1), option).DescribeInstances(t.Context(), &ec2.DescribeInstancesInput{})
}

func body(text string) func() io.Reader { return func() io.Reader { return strings.NewReader(text) } }

func withInstance(members string) string {
	return `<?xml version="1.0" encoding="UTF-8"?>
<DescribeInstancesResponse xmlns="http://ec2.amazonaws.com/doc/2016-11-15/">
  <reservationSet><item>
    <instancesSet><item>` + members + `</item><item><instanceId>i-2</instanceId></item></instancesSet>
  </item></reservationSet>
  <nextToken>a+b/c==</nextToken>
</DescribeInstancesResponse>
`
}

// These have only fields that are read, so both decoders must give the same.
func TestEveryReplyReadsAsItDoesWithTheSDK(t *testing.T) {
	plain := []string{
		`<DescribeInstancesResponse><reservationSet/></DescribeInstancesResponse>`,
		withInstance(`<launchTime>2026-03-09T14:02:11.000Z</launchTime><unknown><instanceId>i-0</instanceId></unknown><ipAddress />`),
		withInstance("<tagSet><item><key>&lt;é&#233;&amp;></key><value/></item><item><key> a\r\nb </key><value></value></item></tagSet>"),
	}
	unusual := []string{
		``, `{}`, `<html><body>Sign in</body></html>`, `<DescribeInstancesResponse/>`, withInstance("")[:200], strings.TrimSuffix(withInstance(""), ">\n"),
		withInstance(`<instanceId><![CDATA[<i-1>]]></instanceId>`), withInstance(`<instanceId>i<!-- - -->1</instanceId>`),
		withInstance(`<instanceId a="/>">i-1</instanceId>`), withInstance(`<x:instanceId>i-1</x:instanceId>`), withInstance(`<instanceId>i-1</imageId>`),
		withInstance(`<instanceId>&nothing;</instanceId>`), withInstance(`<launchTime>soon</launchTime>`), withInstance(`<>`),
		withInstance(`<metadataOptions><httpPutResponseHopLimit>x</httpPutResponseHopLimit></metadataOptions>`),
	}
	for i, document := range append(plain, unusual...) {
		synctest.Test(t, func(t *testing.T) {
			want, wantErr := describe(t, func(*ec2.Options) {}, body(document))
			got, err := describe(t, Use, body(document))
			if err == nil && wantErr == nil {
				got.ResultMetadata = want.ResultMetadata
			}
			if call.CauseOf(err) != call.CauseOf(wantErr) || !reflect.DeepEqual(got, want) {
				t.Errorf("%q gives %+v, %v; the SDK gives %+v, %v", document, got, err, want, wantErr)
			}
			if decoded := decode([]byte(document)) != nil; decoded != (i < len(plain)) {
				t.Errorf("%q is decoded without the SDK: %t", document, decoded)
			}
		})
	}
}

func TestAReplyThatBreaksOffIsAskedForAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cut := func() io.Reader { return iotest.ErrReader(io.ErrUnexpectedEOF) }
		if got, err := describe(t, Use, cut, body(withInstance(""))); err != nil || len(got.Reservations[0].Instances) != 2 {
			t.Errorf("got %+v, %v", got, err)
		}
		if _, err := describe(t, Use, cut); call.CauseOf(err) != call.BadReply {
			t.Errorf("got %v", err)
		}
	})
}

func TestAReplyThatIsCutOrLacksABracketIsNeverDecoded(t *testing.T) {
	document := strings.TrimSpace(withInstance(`<tagSet><item><key>a</key></item></tagSet><networkInterfaceSet><item><attachment></attachment></item></networkInterfaceSet>`))
	for at := strings.Index(document, "<reservationSet>"); at < len(document); at++ {
		if decode([]byte(document[:at])) != nil {
			t.Errorf("%q is decoded", document[:at])
		}
		if damaged := document[:at] + document[at+1:]; strings.ContainsAny(document[at:at+1], "<>") && decode([]byte(damaged)) != nil {
			t.Errorf("%q is decoded", damaged)
		}
	}
}

// The SDK reads more fields, so only what is decoded here is compared.
func FuzzDecode(f *testing.F) {
	f.Add(withInstance(`<instanceId>i-1</instanceId><tagSet><item><key>a&amp;b</key><value/></item></tagSet>`))
	ids := func(page *ec2.DescribeInstancesOutput) (ids []string) {
		for _, reservation := range page.Reservations {
			for _, instance := range reservation.Instances {
				ids = append(ids, aws.ToString(instance.InstanceId))
			}
		}
		return append(ids, aws.ToString(page.NextToken))
	}
	f.Fuzz(func(t *testing.T, document string) {
		got := decode([]byte(document))
		if got == nil {
			return
		}
		synctest.Test(t, func(t *testing.T) {
			if want, err := describe(t, func(*ec2.Options) {}, body(document)); err == nil && !reflect.DeepEqual(ids(got), ids(want)) {
				t.Errorf("%q gives %q; the SDK gives %q", document, ids(got), ids(want))
			}
		})
	})
}
