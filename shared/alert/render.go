package alert

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"github.com/clustersweep/clustersweep/shared/prose"
)

// Channel is a way to deliver alerts, with its own format.
type Channel string

// The channels.
const (
	Text   Channel = "text"   // SNS, for email
	Chat   Channel = "chat"   // SNS, for Amazon Q in Slack and Teams
	Events Channel = "events" // EventBridge
)

// EventSource is the source of every event on the Events channel.
const EventSource = "clustersweep.alerts"

// Sizes in bytes, none above what SNS and Amazon Q accept.
const (
	maxSubject       = 99
	maxEmail         = 60_000
	maxChatTitle     = 250
	maxChatText      = 7_000
	maxChatParagraph = 5_000
)

// Message is an alert, or for Events one item, ready to publish.
type Message struct {
	Channel Channel
	// Subject is an event's detail type.
	Subject string
	Body    string
	// Attributes let SNS subscribers filter.
	Attributes map[string]string
}

// Render returns what a channel carries of an alert, which may be nothing.
func (o Origin) Render(a Alert, channel Channel) ([]Message, error) {
	if channel == Events {
		return o.events(a)
	}
	items := a.forPeople()
	if len(items) == 0 {
		return nil, nil
	}
	severity := string(items[0].Finding.Severity)
	title := "[" + severity + "] " + headline(a, items)
	message := Message{
		Channel: channel, Subject: subject("clustersweep " + title),
		Attributes: map[string]string{"account": a.Account, "severity": severity},
	}
	var err error
	if channel == Chat {
		message.Body, err = o.chat(a, title, items)
	} else {
		message.Body = o.email(a, items)
	}
	return []Message{message}, err
}

// subject keeps to the printable ASCII that SNS demands.
func subject(text string) string {
	return prose.Cut(strings.Map(func(r rune) rune {
		if r > unicode.MaxASCII {
			return '?'
		}
		return r
	}, text), maxSubject)
}

func (o Origin) email(a Alert, items []Item) string {
	step := func(next action) string { return next.purpose + ":\n  " + next.command }
	return introduction(a) + "\n\n" + o.body(a, items, maxEmail, describe, step) + "\n"
}

type chatNotification struct {
	Version string      `json:"version"`
	Source  string      `json:"source"`
	ID      string      `json:"id"`
	Content chatContent `json:"content"`
}

type chatContent struct {
	TextType    string   `json:"textType"`
	Title       string   `json:"title"`
	Description string   `json:"description"`
	Keywords    []string `json:"keywords"`
}

// chat puts whatever comes from the account in code blocks, where markdown means nothing.
func (o Origin) chat(a Alert, title string, items []Item) (string, error) {
	paragraph := func(item Item) string {
		return "```\n" + prose.Cut(chatMarkup.Replace(describe(item)), maxChatParagraph) + "\n```"
	}
	step := func(next action) string { return next.purpose + ": `" + next.command + "`" }
	data, err := json.Marshal(chatNotification{Version: "1.0", Source: "custom", ID: a.ID, Content: chatContent{
		TextType:    "client-markdown",
		Title:       prose.Cut(chatMarkup.Replace(title), maxChatTitle),
		Description: chatMarkup.Replace(introduction(a)) + "\n\n" + o.body(a, items, maxChatText, paragraph, step),
		Keywords:    []string{"clustersweep", a.Account, string(items[0].Finding.Severity)},
	}})
	return string(data), err
}

// Detail is the detail of an event, as docs/alerts.md describes it.
type Detail struct {
	Version int `json:"version"`
	// ID is the same if the event is delivered again.
	ID      string `json:"id"`
	Stack   string `json:"stack"`
	Trigger string `json:"trigger,omitempty"`
	Item
	Command string `json:"command,omitempty"`
}

func (o Origin) events(a Alert) ([]Message, error) {
	if !a.Since.IsZero() {
		return nil, nil // each change of a daily digest has had its event
	}
	messages := make([]Message, len(a.Items))
	for i, item := range a.Items {
		command := o.actionFor(item, a.Account).command
		item.Finding = Bounded(item.Finding)
		data, err := json.Marshal(Detail{1, a.ID + "-" + strconv.Itoa(i), o.Stack, prose.Cut(a.Trigger, maxName), item, command})
		if err != nil {
			return nil, fmt.Errorf("rendering alert %s: %w", a.ID, err)
		}
		messages[i] = Message{Channel: Events, Subject: string(item.Kind), Body: string(data)}
	}
	return messages, nil
}
