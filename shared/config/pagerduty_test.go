package config

import (
	"strings"
	"testing"
)

func TestAKeyInPlaceOfItsSecretIsRefusedAndNotRepeated(t *testing.T) {
	key := strings.Repeat("0a", 16)
	_, err := Parse("f", []byte("notify:\n  pagerDuty:\n    secretArn: "+key))
	if err == nil || !strings.HasPrefix(err.Error(), "f:3: notify.pagerDuty.secretArn must be") || strings.Contains(err.Error(), key) {
		t.Errorf("got %v", err)
	}
}
