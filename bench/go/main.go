// Command md5simd does one load of the suite "pool" on MinIO's package md5-simd.
//
// Its arguments are the file of the bytes, the number of streams, the objects of each, their length, and the
// lengths of the pieces. It prints the seconds, and then the digest of each stream's last object.
package main

import (
	"fmt"
	"log"
	"os"
	"strconv"
	"sync"
	"time"

	md5simd "github.com/minio/md5-simd"
)

func main() {
	data, err := os.ReadFile(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	var numbers []int
	for _, argument := range os.Args[2:] {
		number, err := strconv.Atoi(argument)
		if err != nil {
			log.Fatal(err)
		}
		numbers = append(numbers, number)
	}
	streams, objects, length, pieces := numbers[0], numbers[1], numbers[2], numbers[3:]

	// A server has sixteen lanes and hashes on one core, so the package advises one for each sixteen streams.
	servers := make([]md5simd.Server, (streams+15)/16)
	for index := range servers {
		servers[index] = md5simd.NewServer()
	}
	digests := make([][]byte, streams)
	var group sync.WaitGroup
	start := time.Now()
	for stream := range streams {
		group.Add(1)
		go func() {
			defer group.Done()
			next := stream
			for range objects {
				hasher := servers[stream/16].NewHash()
				for left := data[stream*(len(data)-length)/streams:][:length]; len(left) > 0; next++ {
					count := min(pieces[next%len(pieces)], len(left))
					hasher.Write(left[:count])
					left = left[count:]
				}
				digests[stream] = hasher.Sum(nil)
				hasher.Close()
			}
		}()
	}
	group.Wait()
	fmt.Println(time.Since(start).Seconds())
	for _, digest := range digests {
		fmt.Printf("%x\n", digest)
	}
}
