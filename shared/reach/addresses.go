package reach

import (
	"math"
	"net/netip"

	"go4.org/netipx"

	"github.com/eksaudit/eksaudit/shared/snapshot"
)

// AWS keeps this many addresses at the start of every subnet, and the last one.
const reservedAtStart = 4

func blockOf(subnet *snapshot.Subnet, ipv6 bool) netip.Prefix {
	if ipv6 {
		return subnet.IPv6
	}
	return subnet.IPv4
}

// usable returns the addresses that an interface in the subnet may have; invalid if it has none.
func usable(subnet *snapshot.Subnet, ipv6 bool) netipx.IPRange {
	whole := netipx.RangeOfPrefix(blockOf(subnet, ipv6))
	first := whole.From()
	for range reservedAtStart {
		first = first.Next()
	}
	return netipx.IPRangeFrom(first, whole.To().Prev())
}

// anywhere is every address of a family.
func anywhere(ipv6 bool) netip.Prefix {
	if ipv6 {
		return netip.PrefixFrom(netip.IPv6Unspecified(), 0)
	}
	return netip.PrefixFrom(netip.IPv4Unspecified(), 0)
}

func only(address netip.Addr) netip.Prefix { return netip.PrefixFrom(address, address.BitLen()) }

// mustSet finishes a set. The builder's only error is for an invalid prefix, which it leaves out.
func mustSet(builder *netipx.IPSetBuilder) *netipx.IPSet {
	set, _ := builder.IPSet()
	return set
}

func setOf(addresses netipx.IPRange) *netipx.IPSet {
	var set netipx.IPSetBuilder
	set.AddRange(addresses)
	return mustSet(&set)
}

func setOfPrefix(block netip.Prefix) *netipx.IPSet { return setOf(netipx.RangeOfPrefix(block)) }

func common(a, b *netipx.IPSet) *netipx.IPSet {
	var set netipx.IPSetBuilder
	set.AddSet(a)
	set.Intersect(b)
	return mustSet(&set)
}

func minus(a, b *netipx.IPSet) *netipx.IPSet {
	var set netipx.IPSetBuilder
	set.AddSet(a)
	set.RemoveSet(b)
	return mustSet(&set)
}

func isEmpty(set *netipx.IPSet) bool { return len(set.Ranges()) == 0 }

// size counts a set's addresses, of which IPv6 has more than an integer holds.
func size(set *netipx.IPSet) (count float64) {
	for _, block := range set.Prefixes() {
		count += math.Ldexp(1, block.Addr().BitLen()-block.Bits())
	}
	return count
}
