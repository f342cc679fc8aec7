package deployment

// OutputFeatures lists, with commas between, what a home stack's functions can do for the CLI. An
// older stack lacks it.
const OutputFeatures = "Features"

// Feature is something that an older deployment would ignore without a word.
type Feature string

// The features.
const (
	KeepsSnapshots     Feature = "snapshots"
	StoresSuppressions Feature = "suppress"
	AuditsOnRequest    Feature = "audit"
)

// Features is this release's OutputFeatures.
func Features() string {
	return string(KeepsSnapshots + "," + StoresSuppressions + "," + AuditsOnRequest)
}
