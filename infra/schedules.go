package infra

import (
	"cmp"
	"encoding/json"
	"fmt"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsiam"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsscheduler"
	"github.com/aws/constructs-go/constructs/v10"

	"github.com/clustersweep/clustersweep/infra/permissions"
	"github.com/clustersweep/clustersweep/shared/deployment"
	"github.com/clustersweep/clustersweep/shared/settings"
)

type schedule struct {
	name, expression, timeZone string
	tick                       deployment.Tick
}

func schedulesOf(s *settings.Settings) []schedule {
	schedules := []schedule{
		{name: "dispatch", expression: "rate(1 minute)", tick: deployment.Tick{Task: deployment.Dispatch}},
		{name: "sweep", expression: "rate(1 hour)", tick: deployment.Tick{Task: deployment.Sweep}},
		{name: "digest", expression: "cron(0 7 * * ? *)", tick: deployment.Tick{Task: deployment.Digest}},
	}
	for _, rule := range s.Rules {
		schedules = append(schedules, schedule{
			name: "rule-" + rule.Name, expression: rule.Schedule, timeZone: rule.TimeZone,
			tick: deployment.Tick{Task: deployment.RunRule, Rule: rule.Name},
		})
	}
	return schedules
}

// addSchedules leaves the schedules' names to CloudFormation, since a rule's name may not fit in theirs.
func (h *home) addSchedules() error {
	queue := h.queues[deployment.Schedule].QueueArn()
	scheduler := awsiam.NewServicePrincipal(new("scheduler.amazonaws.com"), &awsiam.ServicePrincipalOpts{
		Conditions: &map[string]any{"StringEquals": map[string]any{"aws:SourceAccount": awscdk.Aws_ACCOUNT_ID()}},
	})
	role := newRole(h.Home, h.Settings.Deploy, schedulerRole, scheduler, permissions.Scheduler(*queue))

	group := constructs.NewConstruct(h.Home, new("Schedules"))
	for _, s := range schedulesOf(h.Settings) {
		tick, err := json.Marshal(s.tick)
		if err != nil {
			return fmt.Errorf("schedule %s: %w", s.name, err)
		}
		awsscheduler.NewCfnSchedule(group, &s.name, &awsscheduler.CfnScheduleProps{
			Description:                new(h.name + ": " + s.name),
			ScheduleExpression:         &s.expression,
			ScheduleExpressionTimezone: new(cmp.Or(s.timeZone, "UTC")),
			FlexibleTimeWindow:         &awsscheduler.CfnSchedule_FlexibleTimeWindowProperty{Mode: new("OFF")},
			Target: &awsscheduler.CfnSchedule_TargetProperty{
				Arn: queue, RoleArn: role.RoleArn(), Input: new(string(tick)),
			},
		})
	}
	return nil
}
