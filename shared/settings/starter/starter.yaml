# yaml-language-server: $schema=clustersweep.schema.json

## Settings for clustersweep's command line and its deployment. None is needed.
## To use one, remove the "# " before it and before the keys that it is under.

## How far to go with findings: off, report or enforce.
## While no mode is set, a deployment only reports, and `clustersweep clean` acts
## once you confirm. "report" stops both from acting; "enforce" lets both act.
# mode: enforce

## The mode by finding code or glob.
# codes:
#   group/*: report

## How long a cluster must be quiet before it counts as dead. Keep it above the
## time that an install takes to start its first machine.
# grace: 2h

## The most resources changed per account and hour.
# max_changes: 100

## Change regional resources only here. Every region is still read.
# regions: [us-east-1, eu-west-1]

## Leave these regions unread. A cluster that runs only there looks dead.
# ignore_regions: [me-south-1]

## The most IAM calls in flight per account.
# iam_concurrency: 8

## Never change what matches. Put quotes around a glob that begins with a star.
# exclude:
#   clusters: [prod-*]
#   resources: ["*-bastion", sg-0123456789abcdef0]
#   tags: [do-not-delete, team=databases]

## Security group rules that are open to the world.
# groups:
##  A repair allows these ranges and the VPC's own in place of the world.
#   trusted_ranges: [10.0.0.0/8, 172.16.0.0/12, 192.168.0.0/16, 100.64.0.0/10]
##  Repair these ports too, and groups that no cluster owns.
#   enforce_ports: [22, 3389]
#   enforce_unowned: false
##  Accept these open ports.
#   allow:
#     - group: "*-bastion"
#       ports: [22]
##  The account's limit on rules per group and direction.
#   rule_quota: 60

## Overrides by account or organizational unit. The most specific mode wins, and
## the safer one on a tie.
# accounts:
#   "111122223333":
#     mode: enforce
#     codes:
#       group/open-control-port: enforce
#     max_changes: 500
#   ou-ab12-cdef3456:
#     mode: report
#     ignore_regions: [ap-east-1]

## Scheduled cleanups, besides a deployment's hourly sweep. A list that is left
## out means all.
# rules:
#   - name: nightly-ci
#     schedule: cron(0 3 * * ? *)
#     time_zone: Europe/Berlin
#     accounts: ["111122223333"]
#     regions: [us-east-1]
#     clusters: [ci-*]
#     codes: [orphan/*]
#     grace: 6h
#     mode: enforce

## Where a deployment's alerts go.
# alerts:
#   emails: [platform@example.com]
##  A second topic, in the Amazon Q format for Slack and Teams.
#   chat: false
#   security_hub: false
#   mute:
#     - code: launch/capacity
#       cluster: ci-*
#       until: 2030-01-31

## The deployment.
# deploy:
#   stack: clustersweep
##  The region of the functions, and those that forward their events to it.
#   home_region: us-east-1
#   regions: [us-west-2, eu-west-1]
##  Only for an account that has no CloudTrail trail: a second one is billed.
#   create_trail: false
##  Alert when a cluster operator's call is denied.
#   access_denied: false
##  What your organization may demand of every role and resource.
#   permissions_boundary: platform-boundary
#   role_path: /
#   tags:
#     team: platform
##  Cover the member accounts under these units.
#   organization:
#     id: o-a1b2c3d4e5
#     units: [r-ab12]
#     include: [ou-ab12-cdef3456]
#     exclude: ["444455556666"]
#     delegated_admin: false
#     trail: false
