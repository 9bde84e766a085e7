package score

import (
	"encoding/xml"
	"io"
)

// WriteGraph writes the taps and the links that were found, with their weights, as GraphML.
func (r *Report) WriteGraph(w io.Writer) error {
	type node struct {
		ID string `xml:"id,attr"`
	}
	type datum struct {
		Key   string  `xml:"key,attr"`
		Value float64 `xml:",chardata"`
	}
	type edge struct {
		Source string `xml:"source,attr"`
		Target string `xml:"target,attr"`
		Weight datum  `xml:"data"`
	}
	var file struct {
		XMLName xml.Name `xml:"http://graphml.graphdrawing.org/xmlns graphml"`
		Keys    string   `xml:",innerxml"`
		Graph   struct {
			Edges string `xml:"edgedefault,attr"`
			Node  []node `xml:"node"`
			Edge  []edge `xml:"edge"`
		} `xml:"graph"`
	}
	file.Keys = "\n" + `  <key id="weight" for="edge" attr.name="weight" attr.type="double"/>`
	file.Graph.Edges = "undirected"
	if r.Result.Directed {
		file.Graph.Edges = "directed"
	}
	names := r.Result.Names
	for _, name := range names {
		file.Graph.Node = append(file.Graph.Node, node{name})
	}
	for _, p := range r.Result.Distinct(&r.Result.Estimate) {
		if p.Linked {
			file.Graph.Edge = append(file.Graph.Edge, edge{names[p.From], names[p.To], datum{"weight", p.Weight}})
		}
	}
	text, err := xml.MarshalIndent(file, "", "  ")
	if err == nil {
		_, err = io.WriteString(w, xml.Header+string(text)+"\n")
	}
	return err
}
