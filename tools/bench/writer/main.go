// Writes random values as fast as etcd takes them, and prints how many revisions it made in what time.
// It reads its settings from standard input, as JSON.
package main

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"sync"
	"sync/atomic"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
)

const keys = 1000

type settings struct {
	Endpoint, CA, Certificate, Key string
	// Each of the writers sends one revision at a time, which has that many puts.
	Writers, Puts, ValueBytes int
	// The writing ends at the first of these limits.
	Revisions int64
	Seconds   float64
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func connect(s settings) *clientv3.Client {
	own, err := tls.X509KeyPair([]byte(s.Certificate), []byte(s.Key))
	check(err)
	config := &tls.Config{RootCAs: x509.NewCertPool(), Certificates: []tls.Certificate{own}}
	config.RootCAs.AppendCertsFromPEM([]byte(s.CA))
	client, err := clientv3.New(clientv3.Config{Endpoints: []string{s.Endpoint}, TLS: config})
	check(err)
	return client
}

func write(client *clientv3.Client, s settings, n int64) error {
	value := make([]byte, s.ValueBytes+8)
	puts := make([]clientv3.Op, s.Puts)
	for i := range puts {
		for at := 0; at < s.ValueBytes; at += 8 {
			binary.LittleEndian.PutUint64(value[at:], rand.Uint64())
		}
		puts[i] = clientv3.OpPut(fmt.Sprintf("/load/%d/%d", n%int64(keys/s.Puts), i), string(value[:s.ValueBytes]))
	}
	request := puts[0]
	if len(puts) > 1 {
		request = clientv3.OpTxn(nil, puts, nil)
	}
	_, err := client.Do(context.Background(), request)
	return err
}

func main() {
	var s settings
	check(json.NewDecoder(os.Stdin).Decode(&s))
	client := connect(s)
	start := time.Now()
	var begun, made atomic.Int64
	var writers sync.WaitGroup
	for range s.Writers {
		writers.Add(1)
		go func() {
			defer writers.Done()
			for n := begun.Add(1); n <= s.Revisions && time.Since(start).Seconds() < s.Seconds; n = begun.Add(1) {
				// An overloaded etcd refuses some writes.
				if err := write(client, s, n); err != nil {
					log.Print(err)
					time.Sleep(time.Second)
				} else {
					made.Add(1)
				}
			}
		}()
	}
	writers.Wait()
	fmt.Printf(`{"revisions":%d,"seconds":%f}`, made.Load(), time.Since(start).Seconds())
}
