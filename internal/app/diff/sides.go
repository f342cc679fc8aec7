package diff

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/eksaudit/eksaudit/events"
	"github.com/eksaudit/eksaudit/internal/app/ask"
	"github.com/eksaudit/eksaudit/internal/app/kept"
	"github.com/eksaudit/eksaudit/internal/app/scan"
	"github.com/eksaudit/eksaudit/internal/app/snapfile"
	"github.com/eksaudit/eksaudit/internal/model/lists"
	"github.com/eksaudit/eksaudit/internal/model/prose"
	"github.com/eksaudit/eksaudit/shared/config"
	"github.com/eksaudit/eksaudit/shared/engine"
	"github.com/eksaudit/eksaudit/shared/snapshot"
)

// Side is one of the two states to compare, with the changes that were read with it.
type Side struct {
	Snapshot *snapshot.Snapshot
	Changes  []events.Change
}

// Load takes a side from a snapshot file.
func Load(path string, request scan.Request) (Side, error) {
	inventory, err := scan.Load(path, request)
	if err != nil {
		return Side{}, err
	}
	if len(inventory.Clusters) > 1 {
		names := lists.Map(inventory.Clusters, func(c scan.Cluster) string { return fmt.Sprintf("%q", c.Snapshot.Cluster.ARN) })
		return Side{}, fmt.Errorf("%s holds %d clusters; choose %s with --cluster", path, len(names), prose.Or(lists.First(names, prose.MostNamed)...))
	}
	return Side{inventory.Clusters[0].Snapshot, inventory.Changes}, nil
}

// LastHealthy is the cluster's last healthy snapshot before a time, of those that the deployment kept.
func LastHealthy(ctx context.Context, cfg aws.Config, cluster scan.Selector, before time.Time) (*snapshot.Snapshot, error) {
	healthy, err := kept.Before(ctx, cfg, engine.ClusterKey{Region: cmp.Or(cluster.Region, cfg.Region), Name: cluster.Name}, before)
	if err != nil {
		return nil, fmt.Errorf("%w; you can also pass a file from eksaudit snapshot, or try eksaudit changes", err)
	}
	return healthy, scan.Selectors{cluster}.CheckAccount(healthy.Cluster.Account)
}

// Live takes a side from a read of one cluster.
func Live(inventory *scan.Inventory) (Side, error) {
	if len(inventory.Clusters) != 1 {
		return Side{}, errors.New("name one cluster, by its ARN if several regions have the name")
	}
	if cluster := inventory.Clusters[0]; cluster.Err != nil {
		return Side{}, cluster.Err
	}
	saved, err := snapfile.AsSaved(inventory.Clusters[0].Snapshot)
	return Side{saved, inventory.Changes}, err
}

// Again narrows a request to a snapshot's cluster, and adds the reads beyond a scan's that the snapshot has.
func Again(request scan.Request, s *snapshot.Snapshot) scan.Request {
	request.Clusters = scan.Selectors{{Name: s.Cluster.Name, Region: s.Cluster.Region, Account: s.Cluster.Account}}
	settings := &request.Settings
	settings.AWSAuth = settings.AWSAuth || s.Cluster.AuthMode != snapshot.AuthAPI && s.Access.AWSAuth.State != snapshot.Unknown
	settings.Kubernetes = settings.Kubernetes || s.Kubernetes.State != snapshot.Unknown
	settings.SCPs = settings.SCPs || s.Organization.State != snapshot.Unknown
	interfaces := s.Network.Interfaces.Others
	request.ForAnyQuestion = interfaces.Complete || interfaces.Reason != ""
	// The collector reads a role's policies for an expectation about it.
	var roles []config.Expectation
	for _, role := range s.IAM.Roles {
		if role.Value.Policies.Complete {
			roles = append(roles, config.Expectation{Can: &config.Call{As: role.Value.ARN}})
		}
	}
	request.Settings = ask.AlsoReading(request.Settings, s.Cluster.Name, roles...)
	return request
}
