package compare

import (
	"slices"
	"strconv"
	"strings"
)

// axisLabels are those of the keys that would read badly word by word.
var axisLabels = map[string]string{
	"msd_db": "MSD from the optimum (dB)", "msd_target_db": "MSD from the target (dB)",
	"theory.msd_db": "predicted MSD from the optimum (dB)", "theory.msd_target_db": "predicted MSD from the target (dB)",
	"faults.during_db": "MSD during the faults (dB)", "faults.peak_db": "peak MSD (dB)", "faults.cost_db": "cost of the faults (dB)",
	"faults.recovery_rounds": "rounds to recover", "faults.recovered": "recovered",
	"messages.link_bytes": "bytes on the links", "messages.bytes": "bytes published",
	"messages.published": "frames published", "messages.delivered": "frames delivered", "messages.dropped": "frames dropped",
	"tomography.auc": "area under the ROC curve", "tomography.links": "links found",
	"evaluation.whole_training_loss": "loss on all agents' data", "evaluation.whole_training_accuracy": "accuracy on all agents' data",
	"task.dim": "dimension", "graph.probability": "link probability", "observer.agents": "tapped agents",
	"goal.seconds": "time to the goal (s)", "goal.round": "rounds to the goal", "goal.kept": "goal kept",
	"subspace.rank": "rank of the subspace",
}

// axisLabel names a dotted key of a scenario or a summary, for an axis or a printed table.
func axisLabel(key string) string {
	if name, ok := axisLabels[key]; ok {
		return name
	}
	parts := strings.Split(key, ".")
	if parts[0] == "faults" {
		parts[0] = "fault"
	}
	parts = slices.DeleteFunc(parts, func(part string) bool {
		return slices.Contains([]string{"kind", "rule", "list", "0"}, part)
	})
	for i, part := range parts {
		if index, err := strconv.Atoi(part); err == nil {
			parts[i] = strconv.Itoa(index + 1)
		}
	}
	if len(parts) > 1 && slices.Contains([]string{"strategy", "task", "graph", "evaluation", "tomography"}, parts[0]) {
		parts = parts[1:]
	}
	text := strings.Join(parts, " ")
	if inDecibels(key) {
		text = strings.TrimSuffix(text, "_db") + " (dB)"
	}
	return strings.NewReplacer("held_out", "held-out", "_", " ").Replace(text)
}

// legend names a setting in words, such as "lossy, step size 0.01", but for one swept key or -1.
func (c *Comparison) legend(s Setting, without int) string {
	var parts []string
	if s.Case != "" {
		parts = append(parts, s.Case)
	}
	for i, value := range s.Values {
		if i != without {
			parts = append(parts, axisLabel(c.shortKey(i))+" "+value)
		}
	}
	return strings.Join(parts, ", ")
}
