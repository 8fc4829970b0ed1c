// Trailgen writes a folder of gzipped CloudTrail files, to measure diagnose on. The same flags give the same files.
package main

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/klauspost/compress/gzip"
)

// call is a kind of record, and its share of a thousand. Each # becomes a random id.
type call struct {
	share               int
	source, name, parts string
}

const launchRequest = `"requestParameters":{"instancesSet":{"items":[{"imageId":"ami-#","minCount":1,"maxCount":1}]},"instanceType":"m6i.xlarge",` +
	`"networkInterfaceSet":{"items":[{"deviceIndex":0,"subnetId":"subnet-0aa11bb22cc33dd44","groupSet":{}}]},"clientToken":"#",` +
	`"tagSpecificationSet":{"items":[{"resourceType":"instance","tags":[{"key":"kubernetes.io/cluster/shop-7xk2p","value":"owned"}]}]}}`

var calls = []call{
	{450, "ec2", "DescribeInstances", `"requestParameters":{"instancesSet":{"items":[{"instanceId":"i-#"}]},"filterSet":{}},"responseElements":null`},
	{200, "elasticloadbalancing", "DescribeTargetHealth", `"requestParameters":{"targetGroupArn":` +
		`"arn:aws:elasticloadbalancing:us-east-1:123456789012:targetgroup/shop-7xk2p-aint/#"},"responseElements":null`},
	{180, "sts", "AssumeRole", `"requestParameters":{"roleArn":"arn:aws:iam::123456789012:role/shop-7xk2p-worker-role","roleSessionName":"i-#"},` +
		`"responseElements":{"credentials":{"accessKeyId":"#","sessionToken":"############","expiration":"Oct 5, 2026, 3:00:00 PM"}}`},
	{150, "kms", "Decrypt", `"requestParameters":{"encryptionContext":{"aws:ebs:id":"vol-#"},"encryptionAlgorithm":"SYMMETRIC_DEFAULT"},"responseElements":null`},
	{15, "ec2", "RunInstances", launchRequest + `,"responseElements":{"reservationId":"r-#","instancesSet":{"items":[{"instanceId":"i-#"}]}}`},
	{3, "ec2", "RunInstances", `"errorCode":"Client.InvalidParameterValue",` +
		`"errorMessage":"Value () for parameter groupId is invalid. The value cannot be empty",` + launchRequest + `,"responseElements":null`},
	{2, "ec2", "RunInstances", `"errorCode":"Server.InsufficientInstanceCapacity","errorMessage":"Insufficient capacity.",` + launchRequest + `,"responseElements":null`},
}

const record = `{"eventVersion":"1.10","userIdentity":{"type":"AssumedRole","principalId":"AROAEXAMPLE:controller",` +
	`"arn":"arn:aws:sts::123456789012:assumed-role/shop-7xk2p-controller/controller","accountId":"123456789012","accessKeyId":"#",` +
	`"sessionContext":{"sessionIssuer":{"type":"Role","principalId":"AROAEXAMPLE","arn":"arn:aws:iam::123456789012:role/shop-7xk2p-controller",` +
	`"accountId":"123456789012","userName":"shop-7xk2p-controller"},"attributes":{"creationDate":"2026-10-05T08:00:00Z","mfaAuthenticated":"false"}}},` +
	`"eventTime":"%s","eventSource":"%s.amazonaws.com","eventName":"%s","awsRegion":"us-east-1","sourceIPAddress":"192.0.2.10",` +
	`"userAgent":"aws-sdk-go/1.51.17 (go1.22.5; linux; amd64) aws.cluster.x-k8s.io/v2.5.2",%s,"requestID":"##","eventID":"##",` +
	`"readOnly":true,"eventType":"AwsApiCall","managementEvent":true,"recipientAccountId":"123456789012","eventCategory":"Management",` +
	`"tlsDetails":{"tlsVersion":"TLSv1.3","cipherSuite":"TLS_AES_128_GCM_SHA256","clientProvidedHostHeader":"ec2.us-east-1.amazonaws.com"}}`

func main() {
	megabytes := flag.Int("mb", 100, "write this many `MB` of gzipped files")
	records := flag.Int("records", 2000, "put this many records in each file")
	if flag.Parse(); flag.NArg() != 1 {
		log.Fatal("usage: trailgen [-mb N] [-records N] FOLDER")
	}
	if err := generate(flag.Arg(0), *megabytes*1e6, *records); err != nil {
		log.Fatal(err)
	}
}

func generate(folder string, size, records int) error {
	if err := os.MkdirAll(folder, 0o750); err != nil {
		return err
	}
	random := rand.New(rand.NewPCG(1, 1))
	at := time.Date(2026, 10, 5, 0, 0, 0, 0, time.UTC)
	for written := 0; written < size; at = at.Add(5 * time.Minute) {
		var packed bytes.Buffer
		packer := gzip.NewWriter(&packed)
		_, err := packer.Write(file(random, at, records))
		name := "123456789012_CloudTrail_us-east-1_" + at.Format("20060102T1504Z") + ".json.gz"
		if err := errors.Join(err, packer.Close(), os.WriteFile(filepath.Join(folder, name), packed.Bytes(), 0o600)); err != nil {
			return err
		}
		written += packed.Len()
	}
	return nil
}

func file(random *rand.Rand, at time.Time, records int) []byte {
	text := []byte(`{"Records":[`)
	for i := range records {
		if i > 0 {
			text = append(text, ',')
		}
		c, when := pick(random), at.Add(time.Duration(random.IntN(300))*time.Second)
		for n, part := range strings.Split(fmt.Sprintf(record, when.Format(time.RFC3339), c.source, c.name, c.parts), "#") {
			if n > 0 {
				text = fmt.Appendf(text, "%016x", random.Uint64())
			}
			text = append(text, part...)
		}
	}
	return append(text, "]}"...)
}

func pick(random *rand.Rand) call {
	n := random.IntN(1000)
	for _, c := range calls {
		if n -= c.share; n < 0 {
			return c
		}
	}
	return calls[0]
}
