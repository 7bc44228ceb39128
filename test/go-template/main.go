// Renders templates with the libraries and the calls of Cluster API's patch generator: JSON cases in, JSON answers out.
package main

import (
	"bytes"
	"encoding/json"
	"os"
	"text/template"

	"github.com/Masterminds/sprig/v3"
	"sigs.k8s.io/yaml"
)

type answer struct {
	// The step that failed: "parse", "execute" or "yaml".
	Failed string          `json:"failed,omitempty"`
	Text   string          `json:"text"`
	Value  json.RawMessage `json:"value"`
}

func render(source string, data map[string]interface{}) answer {
	parsed, err := template.New("tpl").Funcs(sprig.HermeticTxtFuncMap()).Parse(source)
	if err != nil {
		return answer{Failed: "parse"}
	}
	var text bytes.Buffer
	if err := parsed.Execute(&text, data); err != nil {
		return answer{Failed: "execute"}
	}
	result := answer{Text: text.String()}
	if err := yaml.Unmarshal(text.Bytes(), &result.Value); err != nil {
		result.Failed = "yaml"
	}
	return result
}

func main() {
	var cases []struct {
		Source string
		Data   map[string]interface{}
	}
	if err := json.NewDecoder(os.Stdin).Decode(&cases); err != nil {
		panic(err)
	}
	answers := make([]answer, len(cases))
	for index, given := range cases {
		answers[index] = render(given.Source, given.Data)
	}
	if err := json.NewEncoder(os.Stdout).Encode(answers); err != nil {
		panic(err)
	}
}
