package compare

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/psimesh/psimesh/coordinator/result"
	"github.com/psimesh/psimesh/internal/format"
)

// LaTeXFile holds the table as a tabular that needs no package.
const LaTeXFile = "comparison.tex"

// latexFigures are the figures that a paper's table has beside the chosen ones, where they differ.
var latexFigures = []string{
	"msd_db", "msd_target_db", "faults.during_db", "faults.peak_db", "faults.cost_db", "faults.recovery_rounds",
	"evaluation.training_loss", "evaluation.held_out_accuracy", "tomography.auc", "messages.link_bytes",
}

func (c *Comparison) writeLaTeX(w io.Writer) error {
	groups, sheet := c.Kept(), c.Sheet()
	figures := c.chosen(groups)
	if len(c.Figures) == 0 {
		for _, key := range latexFigures {
			if slices.Contains(sheet.figures, key) && !slices.Contains(figures, key) && !repeatsColumn(groups, key, figures) {
				figures = append(figures, key)
			}
		}
	}
	var header []string
	if len(groups) > 0 && groups[0].Case != "" {
		header = append(header, "case")
	}
	for _, key := range slices.Concat(c.Swept, figures) {
		header = append(header, wrapHeading(axisLabel(key)))
	}
	var text strings.Builder
	fmt.Fprintf(&text, "\\begin{tabular}{%s%s}\n\\hline\n", strings.Repeat("l", sheet.keys), strings.Repeat("r", max(len(figures), 1)))
	fmt.Fprintf(&text, "%s \\\\\n\\hline\n", strings.Join(header, " & "))
	for _, g := range groups {
		var cells []string
		if g.Case != "" {
			cells = append(cells, escape(g.Case))
		}
		for _, value := range g.Values {
			cells = append(cells, escape(value))
		}
		for i, key := range figures {
			cells = append(cells, g.typeset(key, i == 0))
		}
		fmt.Fprintf(&text, "%s \\\\\n", strings.Join(cells, " & "))
	}
	text.WriteString("\\hline\n")
	footnote := func(line string) {
		fmt.Fprintf(&text, "\\multicolumn{%d}{l}{\\footnotesize %s} \\\\\n", max(len(header), 1), line)
	}
	if slices.ContainsFunc(groups, Group.unsettled) {
		footnote(`$^\dagger$ not settled`)
	}
	if c.mixesReferences(c.mainFigure(groups)) && slices.ContainsFunc(figures, func(key string) bool { return strings.HasPrefix(key, "faults.") }) {
		footnote(ownReference)
	}
	if c.Repeated() {
		footnote(`means $\pm$ standard errors over seeds`)
	}
	text.WriteString("\\end{tabular}\n")
	_, err := io.WriteString(w, text.String())
	return err
}

// wrapHeading breaks a heading into short lines, so that the table fits a page.
func wrapHeading(heading string) string {
	const longest = 12
	var lines []string
	for word := range strings.FieldsSeq(heading) {
		if last := len(lines) - 1; last >= 0 && len(lines[last])+len(word) < longest {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	if len(lines) <= 1 {
		return escape(heading)
	}
	for i, line := range lines {
		lines[i] = escape(line)
	}
	return `\shortstack{` + strings.Join(lines, `\\`) + "}"
}

// repeatsColumn reports a figure that reads as one of the others does, in every row.
func repeatsColumn(groups []Group, figure string, others []string) bool {
	return slices.ContainsFunc(others, func(other string) bool {
		return !slices.ContainsFunc(groups, func(g Group) bool { return g.show(figure) != g.show(other) })
	})
}

// typeset writes one cell. That of the first figure also says what is wrong with its row.
func (g Group) typeset(figure string, first bool) string {
	m := g.Figures[figure]
	switch {
	case g.Completed == 0 && first:
		return escape(g.Status())
	case math.IsNaN(m.number()):
		return escape(m.show(figure))
	}
	var terms []string
	for term := range strings.SplitSeq(m.show(figure), " ± ") {
		if mantissa, exponent, ok := strings.Cut(term, "e"); ok {
			term = fmt.Sprintf(`%s \times 10^{%s}`, mantissa, strings.NewReplacer("+0", "", "+", "", "-0", "-").Replace(exponent))
		}
		terms = append(terms, term)
	}
	text := strings.Join(terms, ` \pm `)
	if first && g.unsettled() {
		text += `{}^\dagger`
	}
	text = "$" + text + "$"
	if m.Seeds < len(g.Runs) {
		text += fmt.Sprintf(" (%d of %d)", m.Seeds, len(g.Runs))
	}
	return text
}

// unsettled reports whether some completed run has not settled.
func (g Group) unsettled() bool {
	return slices.ContainsFunc(g.Runs, func(r Run) bool {
		return r.Status == result.Completed && r.Summary.Settled != nil && !*r.Summary.Settled
	})
}

// A bracket or a star would be read as part of the line break before it. Greek
// letters are common in the names of cases, and pdfLaTeX refuses them as text.
var escaper = strings.NewReplacer(
	`\`, `\textbackslash{}`, "{", `\{`, "}", `\}`, "$", `\$`, "&", `\&`, "#", `\#`, "%", `\%`, "_", `\_`,
	"^", `\textasciicircum{}`, "~", `\textasciitilde{}`, "<", `\textless{}`, ">", `\textgreater{}`, "|", `\textbar{}`,
	"[", "{[}", "*", "{*}", "`", "{`}", "--", "-{}-{}", "–", "--", "−", "$-$", "±", `$\pm$`, "≤", `$\le$`, "≥", `$\ge$`,
	"α", `$\alpha$`, "β", `$\beta$`, "γ", `$\gamma$`, "δ", `$\delta$`, "ε", `$\varepsilon$`, "η", `$\eta$`, "θ", `$\theta$`,
	"κ", `$\kappa$`, "λ", `$\lambda$`, "μ", `$\mu$`, "ν", `$\nu$`, "π", `$\pi$`, "ρ", `$\rho$`, "σ", `$\sigma$`, "τ", `$\tau$`,
	"φ", `$\varphi$`, "ψ", `$\psi$`, "ω", `$\omega$`, "ζ", `$\zeta$`, "ι", `$\iota$`, "ξ", `$\xi$`, "υ", `$\upsilon$`, "χ", `$\chi$`,
	"Γ", `$\Gamma$`, "Δ", `$\Delta$`, "Θ", `$\Theta$`, "Λ", `$\Lambda$`, "Ξ", `$\Xi$`, "Π", `$\Pi$`, "Σ", `$\Sigma$`, "Φ", `$\Phi$`,
	"Ψ", `$\Psi$`, "Ω", `$\Omega$`, "∞", `$\infty$`,
)

// escape keeps a user's text as text.
func escape(text string) string { return escaper.Replace(format.Printable(text)) }
