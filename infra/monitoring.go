package infra

import (
	"strconv"
	"strings"
	"time"

	"github.com/aws/aws-cdk-go/awscdk/v2/awscloudwatch"
	"github.com/aws/aws-cdk-go/awscdk/v2/awscloudwatchactions"
	"github.com/aws/aws-cdk-go/awscdk/v2/awslambda"
	"github.com/aws/aws-cdk-go/awscdk/v2/interfaces/interfacesawscloudwatch"

	"github.com/clustersweep/clustersweep/shared/deployment"
)

const (
	alarmPeriod = 5 * time.Minute
	// sweepsMissed is how many hours may pass without a finished sweep.
	sweepsMissed = 3
)

func (h *home) addAlarms() []interfacesawscloudwatch.IAlarmRef {
	status := "Run: clustersweep status --stack " + h.name
	doctor := "Run: clustersweep doctor --stack " + h.name
	deadLetters := sumOf("Dead letters", h.eventDeadLetters.MetricApproximateNumberOfMessagesVisible(nil),
		h.workDeadLetters.MetricApproximateNumberOfMessagesVisible(nil))
	failures := append(h.functionMetrics(awslambda.Function.MetricErrors), h.metric(deployment.MetricFailures, "Sum", alarmPeriod))

	return []interfacesawscloudwatch.IAlarmRef{
		h.alarmOnAny("dead-letters", deadLetters, "Messages could not be handled. "+status),
		h.alarmOnAny("errors", sumOf("Errors", failures...), "A function or a change failed. See the logs under "+h.logGroupName("")),
		h.alarmOnAny("change-cap", h.metric(deployment.MetricCapReached, "Sum", time.Hour),
			"An account reached its hourly cap on changes. "+status),
		h.alarmOnAny("blind-account", h.metric(deployment.MetricBlindAccounts, "Maximum", time.Hour),
			"An account could not be read in full for three sweeps, so nothing is cleaned there. "+status),
		h.alarmOnAny("sweep-overdue", h.metric(deployment.MetricSweepsOverdue, "Maximum", time.Hour),
			"An account's sweep has not finished in time. "+status),
		// The alarms above need a running function to raise them. This one fires on silence.
		h.newAlarm("no-sweeps", &awscloudwatch.AlarmProps{
			AlarmDescription:   new("No sweep has finished for " + strconv.Itoa(sweepsMissed) + " hours. " + doctor),
			Metric:             h.metric(deployment.MetricSweepsFinished, "Sum", time.Hour),
			ComparisonOperator: awscloudwatch.ComparisonOperator_LESS_THAN_THRESHOLD,
			Threshold:          new(1.0),
			EvaluationPeriods:  new(float64(sweepsMissed)),
			TreatMissingData:   awscloudwatch.TreatMissingData_BREACHING,
		}),
	}
}

func (h *home) alarmOnAny(name string, metric awscloudwatch.IMetric, description string) awscloudwatch.IAlarm {
	return h.newAlarm(name, &awscloudwatch.AlarmProps{
		AlarmDescription:  &description,
		Metric:            metric,
		Threshold:         new(1.0),
		EvaluationPeriods: new(1.0),
		TreatMissingData:  awscloudwatch.TreatMissingData_NOT_BREACHING,
	})
}

func (h *home) newAlarm(name string, props *awscloudwatch.AlarmProps) awscloudwatch.IAlarm {
	props.AlarmName = new(h.name + "-" + name)
	alarm := awscloudwatch.NewAlarm(h.Home, new("Alarm-"+name), props)
	for _, topic := range h.topics() {
		alarm.AddAlarmAction(awscloudwatchactions.NewSnsAction(topic))
	}
	// The dashboard needs only the name, and so need not wait for the alarm.
	return awscloudwatch.Alarm_FromAlarmName(alarm, new("ByName"), props.AlarmName)
}

func (h *home) addDashboard(alarms []interfacesawscloudwatch.IAlarmRef) {
	hourly := func(name string) awscloudwatch.IMetric { return h.metric(name, "Sum", time.Hour) }
	accounts := func(name string) awscloudwatch.IMetric { return h.metric(name, "Maximum", time.Hour) }
	var ages []awscloudwatch.IMetric
	for _, f := range h.deployed {
		ages = append(ages, h.queues[f.name].MetricApproximateAgeOfOldestMessage(&awscloudwatch.MetricOptions{Label: &f.name}))
	}
	awscloudwatch.NewDashboard(h.Home, new("Dashboard"), &awscloudwatch.DashboardProps{
		DashboardName: &h.name,
		Widgets: &[]*[]awscloudwatch.IWidget{
			{awscloudwatch.NewAlarmStatusWidget(&awscloudwatch.AlarmStatusWidgetProps{Title: new("Alarms"), Alarms: &alarms, Width: new(24.0)})},
			{
				graph("Findings", hourly(deployment.MetricFindings), hourly(deployment.MetricLaunchFailures)),
				graph("Changes", hourly(deployment.MetricChanges), hourly(deployment.MetricFailures), hourly(deployment.MetricCapReached)),
				graph("Sweeps", hourly(deployment.MetricSweepsFinished),
					accounts(deployment.MetricSweepsOverdue), accounts(deployment.MetricBlindAccounts)),
			},
			{
				graph("Invocations", h.functionMetrics(awslambda.Function.MetricInvocations)...),
				graph("Duration", h.functionMetrics(awslambda.Function.MetricDuration)...),
				graph("Oldest waiting message", ages...),
			},
		},
	})
}

func graph(title string, metrics ...awscloudwatch.IMetric) awscloudwatch.IWidget {
	return awscloudwatch.NewGraphWidget(&awscloudwatch.GraphWidgetProps{Title: &title, Left: &metrics, Width: new(8.0)})
}

// metric is one that the functions embed in their logs.
func (h *home) metric(name, statistic string, period time.Duration) awscloudwatch.IMetric {
	return awscloudwatch.NewMetric(&awscloudwatch.MetricProps{
		Namespace: &h.name, MetricName: &name, Statistic: &statistic, Period: duration(period),
	})
}

func (h *home) functionMetrics(of func(awslambda.Function, *awscloudwatch.MetricOptions) awscloudwatch.Metric) []awscloudwatch.IMetric {
	var metrics []awscloudwatch.IMetric
	for _, f := range h.deployed {
		metrics = append(metrics, of(h.Functions[f.name], &awscloudwatch.MetricOptions{Label: &f.name}))
	}
	return metrics
}

func sumOf(label string, metrics ...awscloudwatch.IMetric) awscloudwatch.IMetric {
	using, ids := map[string]awscloudwatch.IMetric{}, make([]string, len(metrics))
	for i, metric := range metrics {
		ids[i] = "m" + strconv.Itoa(i)
		using[ids[i]] = metric
	}
	return awscloudwatch.NewMathExpression(&awscloudwatch.MathExpressionProps{
		Label: &label, Expression: new("SUM([" + strings.Join(ids, ", ") + "])"), UsingMetrics: &using, Period: duration(alarmPeriod),
	})
}
