module judge

go 1.24

require (
	github.com/yuin/gopher-lua v1.1.1
	sigs.k8s.io/cli-utils v0.37.2
)
