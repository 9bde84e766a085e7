package exec

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/psimesh/psimesh/internal/testkit"
)

// The test binary plays the user's program, in the role that follows this word.
const playWord = "play"

func TestMain(m *testing.M) {
	if len(os.Args) > 2 && os.Args[1] == playWord {
		play(os.Args[2], os.Args[3:])
		return
	}
	goleak.VerifyTestMain(m)
}

func playing(role string, args ...string) []string {
	self, err := os.Executable()
	if err != nil {
		panic(err)
	}
	return append([]string{self, playWord, role}, args...)
}

func play(role string, args []string) {
	switch role {
	case "host":
		p := &Program{Command: playing("stubborn", args...), Timeout: defaultTimeout, allowed: true}
		_, _ = p.Load(testkit.Files{})
		_, _ = p.running()
		time.Sleep(time.Minute)
	case "wrapper":
		command := playing("stubborn", args...)
		_ = exec.Command(command[0], command[1:]...).Run()
	case "stubborn": // it ignores its input, and holds a connection while it lives
		if conn, err := net.Dial("tcp", args[0]); err == nil {
			_, _ = io.Copy(io.Discard, conn)
		}
	case "arrays":
		for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
			fmt.Println(replyWithArrays(args[0], lines.Bytes()))
		}
	default:
		for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
			reply(role, args, lines.Bytes())
		}
	}
}

func reply(role string, args []string, line []byte) {
	var requests []request
	if err := json.Unmarshal(line, &requests); err != nil {
		panic(err)
	}
	answers := make([]string, len(requests))
	for i, r := range requests {
		switch role {
		case "say":
			answers[i] = args[0]
		case "echo":
			w, _ := r.W.MarshalJSON()
			answers[i] = fmt.Sprintf(`{"gradient": %s}`, w)
		case "seed":
			answers[i] = fmt.Sprintf(`{"gradient": [%d, %d]}`, r.Seed, len(requests))
		case "crash":
			fmt.Fprint(os.Stderr, strings.Repeat("noise\n", 1e5), "\x1b[2Jthe last words")
			os.Exit(7)
		case "hang":
			time.Sleep(time.Minute)
		case "flood":
			fmt.Print(strings.Repeat("x", 8<<20))
		case "print":
			fmt.Fprintln(os.Stderr, "a warning")
			fmt.Print(args[0])
			return
		}
	}
	fmt.Printf("[%s]\r\n", strings.Join(answers, ","))
}
