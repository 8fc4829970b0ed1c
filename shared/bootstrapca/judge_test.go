package bootstrapca

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/clustersweep/clustersweep/shared/bootstrapca/catest"
	"github.com/clustersweep/clustersweep/shared/finding"
	"github.com/clustersweep/clustersweep/shared/snapshot"
)

func files(t *testing.T, texts ...string) (read []File) {
	t.Helper()
	for i, text := range texts {
		name := fmt.Sprint("file", i)
		bundles, err := Extract(name, []byte(text))
		require.NoError(t, err)
		read = append(read, File{name, bundles})
	}
	return read
}

func codes(findings []finding.Finding) (all []finding.Code) {
	for _, found := range findings {
		all = append(all, found.Code)
	}
	return all
}

func TestTrustAndDates(t *testing.T) {
	type cas = []catest.CA
	var (
		stale, expired, expiring = finding.BootstrapStaleCA, finding.BootstrapExpiredCA, finding.BootstrapExpiringCA

		ended     = catest.CA{Name: "kubernetes", Key: "old", Until: now.AddDate(0, 0, -1)}
		ending    = catest.CA{Name: "kubernetes", Key: "old", Until: now.AddDate(0, 0, 29)}
		middle    = catest.CA{Name: "middle", Key: "middle", Until: later, Issuer: &oldCA}
		lowest    = catest.CA{Name: "lowest", Key: "lowest", Until: later, Issuer: &middle}
		pretender = catest.CA{Name: "middle", Key: "middle", Until: later, Issuer: &newCA}
		localhost = catest.CA{Name: "localhost-signer", Key: "localhost", Until: later}
	)
	for name, test := range map[string]struct {
		embedded, current cas
		want              []finding.Code
	}{
		"the same":                          {cas{oldCA}, cas{oldCA}, nil},
		"replaced":                          {cas{oldCA}, cas{newCA}, []finding.Code{stale}},
		"renewed with the same key":         {cas{oldCA}, cas{{Name: "kubernetes", Key: "old", Until: later.AddDate(1, 0, 0)}}, nil},
		"rotation, the cluster ahead":       {cas{oldCA}, cas{oldCA, newCA}, nil},
		"rotation, the nodes ahead":         {cas{oldCA, newCA}, cas{newCA}, nil},
		"a chain":                           {cas{oldCA}, cas{lowest, middle}, nil},
		"an issuer of the same name":        {cas{oldCA}, cas{pretender}, []finding.Code{stale}},
		"one of several signers replaced":   {cas{oldCA, localhost}, cas{newCA, localhost}, []finding.Code{stale}},
		"a signer added":                    {cas{oldCA}, cas{oldCA, localhost}, nil},
		"only an expired CA in common":      {cas{ended}, cas{ended, newCA}, []finding.Code{stale, expired}},
		"renewed, and the old copy ran out": {cas{ended, localhost}, cas{oldCA}, []finding.Code{expired}},
		"an expired CA beside a good one":   {cas{ended, newCA}, cas{newCA}, nil},
		"expired everywhere":                {cas{ended}, cas{ended}, []finding.Code{expired}},
		"expiring":                          {cas{ending}, cas{ending, newCA}, []finding.Code{expiring}},
		"expiring beside its successor":     {cas{ending, newCA}, cas{ending, newCA}, nil},
	} {
		result, err := CheckFiles(files(t, catest.Kubeconfig(test.embedded...)), files(t, catest.PEM(test.current...)), now)
		require.NoError(t, err, name)
		assert.Equal(t, test.want, codes(result.Findings), name)
		assert.NotContains(t, fmt.Sprint(result), catest.Token)
	}
}

func TestTheIgnitionCAIsNeverComparedWithTheAPIServers(t *testing.T) {
	root := catest.CA{Name: "root-ca", Key: "root", Until: later}
	pointer, kubeconfig := catest.IgnitionPointer(root), catest.Kubeconfig(oldCA)
	custom := catest.PEM(catest.CA{Name: "Example Corp", Key: "corp", Until: later})
	for name, test := range map[string]struct {
		inputs  []string
		current string
		stale   []string
	}{
		"a kubeconfig":          {[]string{pointer}, catest.Kubeconfig(newCA), nil},
		"an API signer's PEM":   {[]string{pointer}, catest.PEM(newCA), nil},
		"both kinds of file":    {[]string{pointer, kubeconfig}, custom, []string{"file1"}},
		"the same root":         {[]string{pointer, kubeconfig}, catest.PEM(root), nil},
		"a replaced root":       {[]string{pointer, kubeconfig}, catest.PEM(catest.CA{Name: "root-ca", Key: "x", Until: later}), []string{"file0"}},
		"the operator's signer": {[]string{pointer, kubeconfig}, catest.PEM(catest.CA{Name: "machine-config-server-ca@17", Key: "x", Until: later}), []string{"file0"}},
	} {
		result, err := CheckFiles(files(t, test.inputs...), files(t, test.current), now)
		require.NoError(t, err, name)
		var stale []string
		for _, found := range result.Findings {
			stale = append(stale, found.Resource.Name)
		}
		assert.Equal(t, test.stale, stale, name)
		assert.Len(t, result.DatesOnly, 1, name)
	}
	_, err := CheckFiles(files(t, pointer), files(t, custom), now)
	assert.ErrorIs(t, err, ErrUnknownServer)
	_, err = CheckFiles(files(t, kubeconfig), files(t, catest.PEM(root)), now)
	assert.ErrorIs(t, err, ErrUnknownServer)
}

func version(number int64, signs Server, ca catest.CA) snapshot.TemplateVersion {
	return snapshot.TemplateVersion{Number: number, CAs: []snapshot.EmbeddedCA{{Signs: string(signs), PEM: catest.PEM(ca)}}}
}

func TestTheSweepComparesOnlyTheVersionThatIsLaunched(t *testing.T) {
	for launched, stale := range map[string]bool{"$Default": true, "": true, "1": true, "$Latest": false, "3": false, "2": false, "9": false} {
		group := snapshot.Launcher{
			Resource:         snapshot.Resource{Kind: snapshot.KindScalingGroup, Name: "workers", Tags: snapshot.Tags{"eks:cluster-name": "shop"}},
			TemplateVersions: map[string]string{"nodes": launched},
		}
		findings := CheckRegion(&snapshot.Region{
			Name: "eu-west-1",
			Launchers: []snapshot.Launcher{
				group, group,
				{Resource: snapshot.Resource{Kind: snapshot.KindControlPlane, Name: "shop"}, CA: catest.PEM(newCA)},
				{Resource: snapshot.Resource{Kind: snapshot.KindControlPlane, Name: "other"}, CA: catest.PEM(oldCA)},
			},
			Templates: []snapshot.Template{{
				Resource: snapshot.Resource{Kind: snapshot.KindTemplate, ID: "lt-1", Name: "nodes"}, DefaultVersion: 1,
				Versions: []snapshot.TemplateVersion{version(3, API, newCA), version(2, Ignition, oldCA), version(1, API, oldCA)},
			}},
		}, now)
		if !stale {
			assert.Empty(t, findings, launched)
			continue
		}
		require.Equal(t, []finding.Code{finding.BootstrapStaleCA}, codes(findings), launched)
		assert.Equal(t, []string{"eu-west-1", "shop", "lt-1"}, []string{findings[0].Region, findings[0].Cluster, findings[0].Resource.ID})
		assert.Contains(t, findings[0].Evidence, "launched by scaling-group workers")
	}
}

func TestTheSweepChecksDatesInAnyClustersTemplate(t *testing.T) {
	versions := []snapshot.TemplateVersion{version(1, Ignition, catest.CA{Name: "root-ca", Until: now.AddDate(0, 0, -1)})}
	findings := CheckRegion(&snapshot.Region{Templates: []snapshot.Template{
		{DefaultVersion: 1, Versions: versions, InstanceTags: snapshot.Tags{"kubernetes.io/cluster/prod-x7k2p": "owned"}},
		{DefaultVersion: 1, Versions: versions},
	}}, now)
	require.Equal(t, []finding.Code{finding.BootstrapExpiredCA}, codes(findings))
	assert.Equal(t, "prod-x7k2p", findings[0].Cluster)
}
