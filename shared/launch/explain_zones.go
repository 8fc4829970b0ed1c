package launch

import (
	"cmp"
	"slices"
	"strings"
)

var zoneTitles = map[string]string{"local-zone": "Local Zone", "wavelength-zone": "Wavelength Zone"}

func (facts Facts) zoneLabel(zone string) string {
	if title, special := zoneTitles[facts.ZoneTypes[zone]]; special {
		return zone + " (" + title + ")"
	}
	return zone
}

func (c *Case) zone(facts Facts) string {
	return facts.zoneLabel(cmp.Or(c.Zone, facts.Subnet.Zone, "the subnet's zone"))
}

func (c *Case) offerings(facts Facts) string {
	if facts.Read&NeedOfferings == 0 {
		return ""
	}
	zones := slices.Sorted(slices.Values(facts.Offerings))
	for i, zone := range zones {
		zones[i] = facts.zoneLabel(zone)
	}
	return "zones that offer " + c.InstanceType + ": " + cmp.Or(strings.Join(zones, ", "), "none in this region")
}

func explainInstanceType(c *Case, facts Facts) advice {
	said := advice{
		summary:  "The instance type is not offered in " + c.zone(facts),
		evidence: []string{c.offerings(facts)},
		fix:      "use a subnet in a zone that offers it, or a type that this zone has",
	}
	if zone := cmp.Or(c.Zone, facts.Subnet.Zone); zone != "" {
		said.fix += ": " + c.awsCommand("ec2", "describe-instance-type-offerings",
			"--location-type", "availability-zone", "--filters", "Name=location,Values="+zone)
	}
	return said
}

func explainConfiguration(c *Case, facts Facts) advice {
	return advice{
		summary:  "EC2 does not support this combination of instance type, zone and options in " + c.zone(facts),
		evidence: []string{c.offerings(facts)},
		fix:      "check that the zone offers the type; then the volume type, EBS optimization, tenancy and the image's architecture",
	}
}

func explainVolumeType(c *Case, facts Facts) advice {
	return advice{
		summary: "The volume type is not offered in " + c.zone(facts),
		fix:     "give the machine's volumes another type, such as gp2, the usual one in Local and Wavelength Zones; or use another zone",
	}
}
