package snapfile

import (
	"encoding/json"

	"github.com/eksaudit/eksaudit/internal/model/mask"
	"github.com/eksaudit/eksaudit/shared/snapshot"
)

// AsSaved is a snapshot as a file would give it back, so that a masked secret does not differ from the live one.
func AsSaved(live *snapshot.Snapshot) (*snapshot.Snapshot, error) {
	data, err := json.Marshal(live)
	if err != nil {
		return nil, err
	}
	var saved snapshot.Snapshot
	return &saved, json.Unmarshal([]byte(mask.Secrets(string(data))), &saved)
}
