// Reads the operations on one key as JSON, and prints Porcupine's verdict: Ok, Illegal, or Unknown if time ran out.
package main

import (
	"encoding/json"
	"fmt"
	"log"
	"os"
	"time"

	"github.com/anishathalye/porcupine"
)

type operation struct {
	Kind      string
	Call      int64
	Return    int64
	Expected  string
	Value     string
	Succeeded bool
	Revision  int64
}

type key struct {
	value    string
	revision int64
}

func step(state, input, _ any) (bool, any) {
	before, op := state.(key), input.(operation)
	after := key{op.Value, op.Revision}
	switch {
	case op.Kind == "read":
		return after == before, before
	case op.Kind == "swap" && op.Succeeded != (op.Expected == before.value):
		return false, before
	case op.Succeeded:
		return after.revision > before.revision, after
	default:
		return true, before
	}
}

func main() {
	var operations []operation
	if err := json.NewDecoder(os.Stdin).Decode(&operations); err != nil {
		log.Fatal(err)
	}
	history := make([]porcupine.Operation, len(operations))
	for i, op := range operations {
		history[i] = porcupine.Operation{Input: op, Call: op.Call, Return: op.Return}
	}
	model := porcupine.Model{Init: func() any { return key{} }, Step: step}
	fmt.Print(porcupine.CheckOperationsTimeout(model, history, 5*time.Minute))
}
