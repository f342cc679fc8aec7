// Package question reads the terms of a question, as a flag or the configuration gives them.
package question

import (
	"errors"
	"fmt"
	"net/netip"
	"strings"

	"github.com/eksaudit/eksaudit/internal/model/spelling"
)

// EndKind is what an end of a flow names.
type EndKind int

// The kinds of end.
const (
	Nodes EndKind = iota + 1
	ControlPlane
	Internet
	Address
	Group
	Instance
	Interface
)

// The ends that are words.
const (
	NodesWord        = "nodes"
	ControlPlaneWord = "control-plane"
	InternetWord     = "internet"
)

// End is one side of a flow.
type End struct {
	Kind EndKind
	// Name is the id, the address as text, or a node set's name; "" for all nodes.
	Name    string
	Address netip.Addr
}

// HasInterfaces reports whether EC2's network interfaces say where the end is.
func (e End) HasInterfaces() bool { return e.Kind >= Address }

var (
	idKinds = map[string]EndKind{"sg": Group, "i": Instance, "eni": Interface}
	idDigit = pattern(`^[0-9a-f]{8,17}$`)
	// nodeSetName also fits an Auto Scaling group's, which may be nearly anything.
	nodeSetName = pattern(`^[[:print:]]{1,255}$`)
)

// ParseEnd reads an end.
func ParseEnd(text string) (End, error) {
	if name, isNodes := cutNodes(text); isNodes {
		return End{Kind: Nodes, Name: name}, nil
	}
	if address, err := netip.ParseAddr(text); err == nil {
		address = address.Unmap().WithZone("")
		if !address.IsGlobalUnicast() {
			return End{}, fmt.Errorf("%s is not an address that a VPC routes", address)
		}
		return End{Kind: Address, Name: address.String(), Address: address}, nil
	}
	prefix, digits, _ := strings.Cut(text, "-")
	_, notRange := netip.ParsePrefix(text)
	switch {
	case text == ControlPlaneWord:
		return End{Kind: ControlPlane}, nil
	case text == InternetWord:
		return End{Kind: Internet}, nil
	case idKinds[prefix] != 0 && idDigit().MatchString(digits):
		return End{Kind: idKinds[prefix], Name: text}, nil
	case idKinds[prefix] != 0:
		return End{}, fmt.Errorf("%.60q is not an id, which has 8 or 17 hexadecimal digits after %s-", text, prefix)
	case notRange == nil:
		return End{}, fmt.Errorf("%s is a range; give one address of it", text)
	case text == "":
		return End{}, errors.New("give " + endsAllowed)
	case strings.Contains(text, "."):
		return End{}, fmt.Errorf("%.120q is not an address; eksaudit looks up no host names and takes the port apart, so give %s", text, endsAllowed)
	}
	return End{}, fmt.Errorf("%.60q is not %s%s", text, endsAllowed, spelling.Suggest(text, []string{NodesWord, ControlPlaneWord, InternetWord}))
}

const endsAllowed = "nodes, nodes/NAME, control-plane, internet, an address, or an id such as sg-, i- or eni-"

func cutNodes(text string) (name string, isNodes bool) {
	name, named := strings.CutPrefix(text, NodesWord+"/")
	if named && nodeSetName().MatchString(name) {
		return name, true
	}
	return "", text == NodesWord
}
