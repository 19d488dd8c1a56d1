package predictions

import (
	"strconv"

	"github.com/scoreline/scoreline/schemas"
	"github.com/scoreline/scoreline/tracks/predictions/event"
)

// curve describes the entry that counts for one entrant on a predictions task.
type curve struct {
	Task    string `json:"task"`
	Entrant string `json:"entrant"`
	// Metrics has a low end, a value and a high end for auroc and f1, or for accuracy.
	Metrics map[string][3]float64 `json:"metrics"`
	// ROC has pairs of a false and a true positive rate. It is for organisers.
	ROC [][2]float64 `json:"roc,omitempty"`
}

func charts(tasks []schemas.TaskResults, organiser bool) any {
	var c struct {
		Curves []curve `json:"curves,omitempty"`
	}
	for _, task := range tasks {
		c.Curves = append(c.Curves, curves(task, organiser)...)
	}
	return c
}

func curves(task schemas.TaskResults, withROC bool) []curve {
	var list []curve
	for _, sheet := range task.Sheets {
		entry, c := sheet.Counted(), curve{Task: task.ID, Entrant: sheet.Entrant, Metrics: map[string][3]float64{}}
		figure := func(key string) float64 { value, _ := strconv.ParseFloat(entry.Details[key], 64); return value }
		for _, name := range []string{event.AUROC, event.F1, event.Accuracy} {
			if entry.Details[name] != "" {
				c.Metrics[name] = [3]float64{figure(name + "_low"), figure(name), figure(name + "_high")}
			}
		}
		if withROC && len(entry.Exhibits) > 0 {
			_ = schemas.Unmarshal([]byte(entry.Exhibits[0].Text), &c.ROC) // without it, there is only no curve
		}
		list = append(list, c)
	}
	return list
}
