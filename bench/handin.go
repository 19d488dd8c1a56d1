package main

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"mime/multipart"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"time"
)

// handInBench measures what one more hand-in costs a server.
type handInBench struct {
	bin, dir string
	count    int
}

// field is a kind of contest to hand in to.
type field struct {
	name string
	// prepare writes a contest whose entrants all have the same work, and returns the arguments that score it.
	prepare func(dir string, entrants int) ([]string, error)
	work    func(seed int) (name string, content []byte)
}

// price is that of one hand-in.
type price struct {
	cpu   time.Duration
	bytes int64
}

func handInCommand(ctx context.Context, args []string) (err error) {
	var b handInBench
	flags := flag.NewFlagSet("handin", flag.ContinueOnError)
	flags.StringVar(&b.bin, "bin", "bin/scoreline", "the binary to measure")
	flags.IntVar(&b.count, "count", 40, "hand-ins to each board")
	small, large := flags.Int("small", 100, "entrants on the small board"), flags.Int("large", 10_000, "entrants on the large board")
	only := flags.String("only", "", "measure only predictions, lab or round")
	if err := parseArgs(flags, args); err != nil {
		return err
	}
	if b.dir, err = os.MkdirTemp("", "scoreline-bench-"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(b.dir)) }()
	var rows [][]string
	for _, f := range []field{{"predictions", preparePredictions, predictionsWork}, {"lab", prepareLab, labWork}} {
		if *only != "" && *only != f.name {
			continue
		}
		var prices [2]price
		for i, entrants := range []int{*small, *large} {
			if prices[i], err = b.price(ctx, f, entrants); err != nil {
				return err
			}
		}
		const grain, target = 100 * time.Microsecond, "2x at most"
		few, many := prices[0], prices[1]
		rows = append(rows,
			[]string{f.name + ", CPU", few.cpu.Round(grain).String(), many.cpu.Round(grain).String(), ratio(many.cpu, few.cpu), target},
			[]string{f.name + ", bytes stored", fmt.Sprint(few.bytes), fmt.Sprint(many.bytes), ratio(many.bytes, few.bytes), target})
	}
	fmt.Println(markdownTable([]string{"One more hand-in", fmt.Sprint(*small, " entrants"), fmt.Sprint(*large, " entrants"), "Ratio", "Target"}, rows))
	if *only == "" || *only == "round" {
		err = b.compareFeeds(ctx)
	}
	fmt.Printf("Machine: %s.\n", machine())
	return err
}

// price counts the CPU of the server and its engine, and the bytes in all topics. Jobs run in processes of their own, and are left out.
func (b handInBench) price(ctx context.Context, f field, entrants int) (price, error) {
	fmt.Fprintf(os.Stderr, "%s: a board of %d\n", f.name, entrants)
	dir := filepath.Join(b.dir, f.name+strconv.Itoa(entrants))
	args, err := f.prepare(dir, entrants)
	if err != nil {
		return price{}, err
	}
	data := filepath.Join(dir, "data")
	if _, _, err := measure(ctx, b.bin, append(args, "--contest", "board", "--data", data)...); err != nil {
		text := err.Error() // which starts with every file's name
		return price{}, fmt.Errorf("score the board: %s", text[max(0, len(text)-500):])
	}
	s, err := startWatched(ctx, b.bin, data)
	if err != nil {
		return price{}, err
	}
	defer s.close()
	var before price
	for i := range b.count + 1 {
		name, content := f.work(i + 1)
		if err := s.handIn(ctx, "board", "new"+strconv.Itoa(i), name, content); err != nil {
			return price{}, err
		}
		if err := s.settle(ctx); err != nil {
			return price{}, err
		}
		if i > 0 {
			continue
		}
		if before, err = s.spent(ctx, "%"); err != nil { // the first loads the contest
			return price{}, err
		}
	}
	after, err := s.spent(ctx, "%")
	return price{(after.cpu - before.cpu) / time.Duration(b.count), (after.bytes - before.bytes) / int64(b.count)}, err
}

// compareFeeds prints the bytes of results that a round leaves, by how its events come.
func (b handInBench) compareFeeds(ctx context.Context) error {
	r, err := writeRound(ctx, filepath.Join(b.dir, "round"), 1, 2586.0/finalEvents)
	if err != nil {
		return err
	}
	log, err := os.ReadFile(r.log)
	if err != nil {
		return err
	}
	var stored [2]price
	for i, parts := range [][][]byte{{log}, bytes.SplitAfter(bytes.TrimSpace(log), []byte("\n"))} {
		fmt.Fprintf(os.Stderr, "a round in %d parts\n", len(parts))
		if stored[i], err = b.feed(ctx, filepath.Join(b.dir, "fed"+strconv.Itoa(i)), parts); err != nil {
			return err
		}
	}
	_, err = fmt.Println(markdownTable([]string{"Bytes of results", "In one batch", "An event at a time", "Ratio"}, [][]string{
		{fmt.Sprint(r.events, " audit events"), fmt.Sprint(stored[0].bytes), fmt.Sprint(stored[1].bytes), ratio(stored[1].bytes, stored[0].bytes)},
	}))
	return err
}

func (b handInBench) feed(ctx context.Context, data string, parts [][]byte) (price, error) {
	s, err := startWatched(ctx, b.bin, data, "--stages", "api,dedup,grade")
	if err != nil {
		return price{}, err
	}
	defer s.close()
	post := s.poster(ctx, "round")
	for _, lines := range parts {
		if err := errors.Join(post(lines), s.settle(ctx)); err != nil {
			return price{}, err
		}
	}
	return s.spent(ctx, "%.results")
}

func (s *liveServer) handIn(ctx context.Context, contest, entrant, name string, content []byte) error {
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	file, err := form.CreateFormFile("file", name)
	if err == nil {
		_, err = file.Write(content)
	}
	if err := errors.Join(err, form.WriteField("entrant", entrant), form.Close()); err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, s.url+"/v1/contests/"+contest+"/submissions", &body)
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", form.FormDataContentType())
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusAccepted {
		return fmt.Errorf("a hand-in got %s: %s", response.Status, answer)
	}
	return err
}

const predictionRows = 20

func predictionsWork(seed int) (name string, content []byte) {
	dice := rand.New(rand.NewPCG(uint64(seed), 1)) //nolint:gosec // it must repeat
	for id := range predictionRows {
		content = fmt.Appendf(content, "%d %.4f\n", id, dice.Float64())
	}
	return "entry.txt", content
}

func preparePredictions(dir string, entrants int) ([]string, error) {
	labels := []byte("id,label\n")
	for id := range predictionRows {
		labels = fmt.Appendf(labels, "%d,%d\n", id, id%2)
	}
	args := []string{"score", "predictions", filepath.Join(dir, "labels.csv")}
	err := putFile(args[2], labels)
	_, same := predictionsWork(0)
	for i := range entrants {
		args = append(args, filepath.Join(dir, "e", fmt.Sprintf("team-%05d.txt", i)))
		err = errors.Join(err, putFile(args[len(args)-1], same))
	}
	return args, err
}

func labWork(seed int) (name string, content []byte) {
	return "a.c", fmt.Appendf(nil, "int puts(const char *);\nint mine = %d;\nint main(void) { return puts(\"42\") < 0; }\n", seed)
}

func prepareLab(dir string, entrants int) ([]string, error) {
	const text = `name: answer
memcheck: off
compile: {gcc: gcc, source_file: a.c}
run:
  test_cases:
    - {name: answer, input: "", expected_output_file: out.txt}
`
	policy, class := filepath.Join(dir, "lab", "policy.yml"), filepath.Join(dir, "class")
	err := errors.Join(putFile(policy, []byte(text)), putFile(filepath.Join(dir, "lab", "expected_outputs", "out.txt"), []byte("42\n")))
	name, same := labWork(0)
	for i := range entrants {
		err = errors.Join(err, putFile(filepath.Join(class, fmt.Sprintf("student-%05d", i), name), same))
	}
	return []string{"score", "lab", policy, class}, err
}

func putFile(path string, content []byte) error {
	return errors.Join(os.MkdirAll(filepath.Dir(path), 0o750), os.WriteFile(path, content, 0o600))
}
