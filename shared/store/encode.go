package store

import (
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/eksaudit/eksaudit/internal/model/deployment"
	"github.com/eksaudit/eksaudit/shared/engine"
)

// headsPartition holds every record's head, so that the sweep reads them with one query.
const headsPartition = "clusters"

// errNoBody is also what a reader gets if a save replaces the body after the head was read.
var errNoBody = errors.New("is missing or damaged")

func partsPartition(cluster engine.ClusterKey) string { return "record#" + cluster.String() }

// versionPrefix has a fixed width, so that parts sort by version.
func versionPrefix(version int64) string { return fmt.Sprintf("%012d#", version) }

func bodyName(version int64, body []byte) string { return versionPrefix(version) + hash(body) + "#" }

// encodeRecord gives the items of the record's next version. Parts are named by their content, so
// a writer that loses the race for the head cannot damage the winner's.
func encodeRecord(record engine.Record) (head item, parts []item, err error) {
	body, bodyErr := zipJSON(record)
	status, err := json.Marshal(record.Status)
	if err := errors.Join(err, bodyErr); err != nil {
		return nil, nil, fmt.Errorf("cannot encode the record: %w", err)
	}
	cluster, version := record.Status.Cluster, record.Version+1
	name := bodyName(version, body)
	head = newItem(headsPartition, cluster.String(), text(string(status)))
	head[versionAttr], head[bodyAttr] = number(version), text(name)
	return head, splitBody(partsPartition(cluster), name, body), nil
}

func decodeRecord(head item, parts []item) (engine.Record, error) {
	body := joinParts(parts)
	record := engine.Record{Version: numberOf(head, versionAttr)}
	if bodyName(record.Version, body) != textOf(head, bodyAttr) {
		return engine.Record{}, fmt.Errorf("the body of %s %w", nameOf(head), errNoBody)
	}
	if err := unzipJSON(body, &record); err != nil {
		return engine.Record{}, fmt.Errorf("cannot decode the body of %s: %w", nameOf(head), err)
	}
	return record, nil
}

// decodeStatus gives a head that it cannot read as overdue. Its own audit then fails loudly, and
// the sweep of the other clusters goes on.
func decodeStatus(head item) engine.Status {
	var status engine.Status
	if checkFormat(head) != nil || json.Unmarshal([]byte(textOf(head, dataAttr)), &status) != nil {
		status = engine.Status{LookDue: time.Unix(0, 0)}
	}
	status.Cluster = engine.ParseClusterKey(textOf(head, deployment.SortKey))
	return status
}
