package bootstrapca

import (
	"cmp"
	"errors"
	"net/url"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/clustersweep/clustersweep/shared/safetext"
	"github.com/clustersweep/clustersweep/shared/yamlin"
)

// readDocuments reads the formats that are written in YAML or JSON.
func (s *search) readDocuments(text []byte) error {
	documents, err := yamlin.Documents(text)
	if err != nil {
		return err
	}
	return each(documents, s.readDocument)
}

func each(nodes []yamlin.Node, read func(yamlin.Node) error) error {
	for _, node := range nodes {
		if err := read(node); err != nil {
			return err
		}
	}
	return nil
}

func (s *search) readDocument(document yamlin.Node) error {
	if err := document.CheckIsOne(); err != nil {
		return err
	}
	has := func(key string) bool { return document.Get(key).Exists() }
	switch kind := document.Text("kind"); {
	case has("items"):
		return each(document.List("items"), s.readDocument)
	case kind == "Secret":
		return s.readSecret(document)
	case kind == "NodeConfig":
		return s.readCAField(document.Get("spec", "cluster", "certificateAuthority"), "NodeConfig")
	case has("clusters"):
		return s.readKubeconfig(document)
	case has("ignition"):
		return s.readIgnition(document)
	case has("ConfigServer"):
		return s.readCAField(document.Get("ConfigServer", "CACertificates"), "kOps ConfigServer")
	case has("write_files"), has("runcmd"):
		return s.readCloudConfig(document)
	}
	return s.readCLIOutput(document)
}

func (s *search) readCloudConfig(config yamlin.Node) error {
	err := each(config.List("write_files"), func(file yamlin.Node) error {
		return s.readField(file.Get("content"), "cloud-config file "+file.Text("path"))
	})
	if err != nil {
		return err
	}
	// cloud-init runs the commands as one script. Each is a line, or a list of words.
	lines := []string{"#!/bin/sh"}
	for _, command := range config.List("runcmd") {
		lines = append(lines, cmp.Or(command.Text(), safetext.Command(command.Texts()...)))
	}
	return s.readPart(config.Get("runcmd").Line, "cloud-config runcmd", []byte(strings.Join(lines, "\n")))
}

// readCLIOutput reads the user data in what the AWS CLI prints, which is one quoted string after --query.
func (s *search) readCLIOutput(output yamlin.Node) error {
	err := each(output.List("LaunchTemplateVersions"), func(version yamlin.Node) error {
		return s.readField(version.Get("LaunchTemplateData", "UserData"), "template version "+version.Text("VersionNumber"))
	})
	if err == nil {
		err = each(output.List("LaunchConfigurations"), func(configuration yamlin.Node) error {
			return s.readField(configuration.Get("UserData"), "launch configuration "+configuration.Text("LaunchConfigurationName"))
		})
	}
	if err != nil {
		return err
	}
	fields := []yamlin.Node{output.Get("UserData", "Value"), output.Get("LaunchTemplateData", "UserData")}
	if output.Style == yaml.DoubleQuotedStyle {
		fields = append(fields, output)
	}
	return each(fields, func(field yamlin.Node) error { return s.readField(field, "user data") })
}

func (s *search) readField(field yamlin.Node, part string) error {
	return s.readPart(field.Line, part, []byte(field.Text()))
}

func (s *search) readCAField(field yamlin.Node, part string) error {
	if field.Text() == "" {
		return nil
	}
	return s.readCA(field.Line, part, API, []byte(field.Text()))
}

// The keys under which the Machine API, Cluster API and Hive keep user data or a kubeconfig.
var secretKeys = []string{"userData", "value", "kubeconfig"}

func (s *search) readSecret(secret yamlin.Node) error {
	part := "Secret " + strings.TrimPrefix(secret.Text("metadata", "namespace")+"/"+secret.Text("metadata", "name"), "/")
	for _, key := range secretKeys {
		field := secret.Get("stringData", key)
		if !field.Exists() {
			field = secret.Get("data", key)
			if _, isBase64 := decodeBase64([]byte(field.Text())); !isBase64 && field.Text() != "" {
				return yamlin.Errorf(field.Line, "%s: data.%s is not valid base64", part, key)
			}
		}
		if err := s.readField(field, part); err != nil {
			return err
		}
	}
	return nil
}

// readKubeconfig reads the cluster of the current context, or every cluster if there is no such context.
func (s *search) readKubeconfig(config yamlin.Node) error {
	clusters := config.List("clusters")
	if context := named(config.List("contexts"), config.Text("current-context")); len(context) > 0 {
		clusters = named(clusters, context[0].Text("context", "cluster"))
	}
	return each(clusters, func(cluster yamlin.Node) error {
		field := cluster.Get("cluster", "certificate-authority-data")
		if field.Text() == "DATA+OMITTED" || field.Text() == "REDACTED" || cluster.Text("cluster", "certificate-authority") != "" && field.Text() == "" {
			s.hint = "the kubeconfig leaves it out or names a file for it; use the output of: kubectl config view --flatten --minify"
			return nil
		}
		return s.readCAField(field, "kubeconfig cluster "+cluster.Text("name"))
	})
}

func named(entries []yamlin.Node, name string) []yamlin.Node {
	return slices.DeleteFunc(entries, func(entry yamlin.Node) bool { return entry.Text("name") != name })
}

// bootstrapKubeconfig is where a rendered Ignition config puts what a new node joins with.
const bootstrapKubeconfig = "/etc/kubernetes/kubeconfig"

// readIgnition reads versions 2 and 3, which keep these fields in the same places.
func (s *search) readIgnition(config yamlin.Node) error {
	// Ignition trusts all of its authorities at once, so they are one bundle.
	var bundle []byte
	authorities := config.Get("ignition", "security", "tls", "certificateAuthorities")
	err := each(authorities.List(), func(authority yamlin.Node) error {
		return s.readDataURL(authority.Get("source"), "Ignition pointer", func(data []byte) error {
			bundle = append(append(bundle, data...), '\n')
			return nil
		})
	})
	if err == nil && bundle != nil {
		err = s.readCA(authorities.Line, "Ignition pointer", Ignition, bundle)
	}
	if err != nil {
		return err
	}
	return each(config.List("storage", "files"), func(file yamlin.Node) error {
		if file.Text("path") != bootstrapKubeconfig {
			return nil
		}
		return s.readDataURL(file.Get("contents", "source"), "Ignition file "+bootstrapKubeconfig, s.read)
	})
}

func (s *search) readDataURL(source yamlin.Node, part string, read func([]byte) error) error {
	header, payload, _ := strings.Cut(source.Text(), ",")
	if !strings.HasPrefix(header, "data:") {
		s.hint = "the Ignition config fetches it from elsewhere; check that file instead"
		return nil
	}
	return s.within(source.Line, part, func() error {
		unescaped, err := url.PathUnescape(payload)
		data, valid := []byte(unescaped), err == nil
		if strings.HasSuffix(header, ";base64") {
			data, valid = decodeBase64(data)
		}
		if !valid {
			return errors.New("the data URL is damaged")
		}
		if isGzip(data) {
			if data, err = s.gunzip(data); err != nil {
				return err
			}
		}
		return read(data)
	})
}
