package launch

import (
	"cmp"
	"strings"

	"github.com/clustersweep/clustersweep/shared/finding"
	"github.com/clustersweep/clustersweep/shared/snapshot"
)

// orLauncher falls back on whatever launched, when the source does not name the subject.
func orLauncher(f *Failure, subject finding.Resource) finding.Resource {
	switch {
	case subject.Label() != "":
		return subject
	case f.ScalingGroup != "":
		return finding.Resource{Type: string(snapshot.KindScalingGroup), Name: f.ScalingGroup}
	}
	return finding.Resource{Type: string(snapshot.KindInstance), Name: "new instance"}
}

func subnetOf(f *Failure) finding.Resource {
	return orLauncher(f, finding.Resource{Type: "subnet", ID: f.Subnet})
}

func groupOf(f *Failure) finding.Resource {
	if IsGroupID(f.Group) {
		return finding.Resource{Type: string(snapshot.KindGroup), ID: f.Group}
	}
	return orLauncher(f, finding.Resource{Type: string(snapshot.KindGroup), Name: f.Group})
}

// IsGroupID tells a group's id from its name, which may not begin that way.
func IsGroupID(ref string) bool { return strings.HasPrefix(ref, "sg-") }

func profileOf(f *Failure) finding.Resource {
	return orLauncher(f, finding.Resource{Type: string(snapshot.KindProfile), Name: f.Profile})
}

func keyOf(f *Failure) finding.Resource {
	return orLauncher(f, finding.Resource{Type: "kms-key", ID: f.KMSKey})
}

func refusalOf(f *Failure) finding.Resource {
	return orLauncher(f, finding.Resource{Type: "principal", Name: principalName(f.Principal)})
}

func instanceTypeOf(f *Failure) finding.Resource {
	return orLauncher(f, finding.Resource{Type: "instance-type", Name: f.InstanceType})
}

func volumeTypeOf(f *Failure) finding.Resource {
	return orLauncher(f, finding.Resource{Type: "volume-type", Name: f.VolumeType})
}

func regionOf(f *Failure) finding.Resource {
	return finding.Resource{Type: "region", Name: cmp.Or(f.Region, "the region")}
}

func errorOf(f *Failure) finding.Resource {
	return orLauncher(f, finding.Resource{Type: "error", Name: f.ErrorCode})
}
