// For each object on standard input, prints what Flux's library says of it, and what the Lua script
// of the first argument says in Argo CD's interpreter.
package main

import (
	"bufio"
	"fmt"
	"os"

	lua "github.com/yuin/gopher-lua"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/cli-utils/pkg/kstatus/status"
)

func must(err error) {
	if err != nil {
		panic(err)
	}
}

func toLua(state *lua.LState, value any) lua.LValue {
	table := state.NewTable()
	switch typed := value.(type) {
	case map[string]any:
		for key, inner := range typed {
			table.RawSetString(key, toLua(state, inner))
		}
	case []any:
		for _, inner := range typed {
			table.Append(toLua(state, inner))
		}
	case int64:
		return lua.LNumber(typed)
	default:
		return lua.LString(fmt.Sprint(typed))
	}
	return table
}

func main() {
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		var object unstructured.Unstructured
		must(object.UnmarshalJSON(lines.Bytes()))
		flux, err := status.Compute(&object)
		must(err)
		// Argo CD gives a script the base and table libraries, and no string library.
		state := lua.NewState(lua.Options{SkipOpenLibs: true})
		lua.OpenBase(state)
		lua.OpenTable(state)
		state.SetGlobal("obj", toLua(state, object.Object))
		must(state.DoFile(os.Args[1]))
		fmt.Println(flux.Status, state.GetField(state.Get(-1), "status"))
	}
}
