package main

import (
	"fmt"
	"slices"
	"strings"
)

// labInputs are the numbers that each test gives a program to sort and add up.
var labInputs = [][]int{{4, 1, 9, 3, 7}, {-5, -2, -9, -2}, {}, {2000000000, 1999999999, 1500000000}}

const labProgram = `/* %s */
#include <stdio.h>
#include <stdlib.h>

static int *NUMBERS;

static void swap(int *a, int *b) { int t = *a; *a = *b; *b = t; }

static void sort(int *v, int n) {
    %s
}

int main(void) {
    int n;
    if (scanf("%%d", &n) != 1 || n <= 0) {
        puts("empty");
        return 0;
    }
    long long *sum = malloc(sizeof *sum);
    *sum = 0;
    NUMBERS = malloc(n * sizeof(int));
    for (int i = 0; i < n; i++) {
        scanf("%%d", &NUMBERS[i]);
        *sum += NUMBERS[i];
    }
    sort(NUMBERS, n);
    for (int i = 0; i < n; i++)
        printf("%%d ", NUMBERS[i]);
    printf("sum=%%lld\n", *sum);
    free(NUMBERS);
    free(sum);
    return 0;
}
`

var labSorts = []string{
	"for (int i = 1; i < n; i++) for (int j = i; j > 0 && v[j - 1] > v[j]; j--) swap(v + j - 1, v + j);",
	"for (int i = 0; i < n; i++) for (int j = i + 1; j < n; j++) if (v[j] < v[i]) swap(v + i, v + j);",
	"for (int r = 0; r < n; r++) for (int j = r % 2; j + 1 < n; j += 2) if (v[j] > v[j + 1]) swap(v + j, v + j + 1);",
	"if (n < 2) return; int k = 0; for (int i = 1; i < n; i++) if (v[i] < v[0]) swap(v + ++k, v + i); swap(v, v + k); sort(v, k); sort(v + k + 1, n - k - 1);",
}

// labMistakes are made by students in turn; the rest of each twenty make none.
var labMistakes = [][2]string{
	{"free(sum);", ""},
	{"free(NUMBERS);", ""},
	{"sort(NUMBERS, n);", "NUMBERS[n] = 0; sort(NUMBERS, n);"},
	{"*sum = 0;", ""},
	{"*sum += NUMBERS[i];", "*sum = (int)(*sum + NUMBERS[i]);"},
}

// labClass returns the files of a lab and of a class that has handed it in.
func labClass(students int) map[string]string {
	files := map[string]string{"banned.yaml": "banned: [qsort, system, gets]\n"}
	policy := "name: lab\ncompile:\n  gcc: gcc\n  flags: [-Wall, -g, -O0, -std=gnu11]\n  source_file: main.c\nrun:\n  test_cases:\n"
	for i, numbers := range labInputs {
		input, output, sum := fmt.Sprintln(len(numbers), strings.Trim(fmt.Sprint(numbers), "[]")), "", 0
		for _, n := range slices.Sorted(slices.Values(numbers)) {
			output, sum = output+fmt.Sprint(n, " "), sum+n
		}
		if output += fmt.Sprintf("sum=%d\n", sum); len(numbers) == 0 {
			output = "empty\n"
		}
		policy += fmt.Sprintf("    - {name: t%d, input: %q, expected_output_file: t%[1]d}\n", i, input)
		files[fmt.Sprint("inputs/t", i)], files[fmt.Sprint("expected_outputs/t", i)] = input, output
	}
	files["policy.yml"] = policy
	for i := range students {
		name := fmt.Sprintf("s%03d", i)
		source := fmt.Sprintf(labProgram, name, labSorts[(i+i/20)%len(labSorts)])
		if i%20 < len(labMistakes) {
			source = strings.Replace(source, labMistakes[i%20][0], labMistakes[i%20][1], 1)
		}
		files["submissions/"+name+"/main.c"] = strings.ReplaceAll(source, "NUMBERS", "numbers_of_"+name)
	}
	return files
}
