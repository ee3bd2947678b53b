package collective

import (
	"fmt"
	"os/exec"
	"reflect"
	"strings"
	"testing"
)

// prelude reduces a function's parameters to their sizes, and pointers to 0.
const prelude = `
#define OMPI_SKIP_MPICXX
#include <mpi.h>
#include <type_traits>
template <int...> struct Forms {};
template <class... P> Forms<(std::is_pointer_v<P> ? 0 : sizeof(P))...> forms(int (*)(P...));
#define TEXT(x) #x
#define EXPANDED(x) std::string_view(TEXT(x))
#include <string_view>
`

func TestAgreesWithOpenMPIsHeader(t *testing.T) {
	flags, err := exec.Command("mpicc", "--showme:compile").Output()
	if err != nil {
		t.Skip("this needs Open MPI's header (libopenmpi-dev)")
	}
	claims := []string{
		fmt.Sprintf("MPI_THREAD_FUNNELED == %d && MPI_ANY_SOURCE == %d", threadFunneled, anySource),
		fmt.Sprintf(`EXPANDED(MPI_IN_PLACE).ends_with(" %d)") && EXPANDED(MPI_STATUS_IGNORE).ends_with("(%d))")`,
			inPlace, noStatus),
	}
	macros := map[string]string{"World": "MPI_COMM_WORLD", "Byte": "MPI_BYTE", "Float": "MPI_FLOAT", "Plus": "MPI_SUM"}
	for field := range reflect.TypeFor[library]().Fields() {
		name := field.Tag.Get("c")
		if field.Type.Kind() != reflect.Func {
			claims = append(claims, fmt.Sprintf(`EXPANDED(%s).find("&(%s)") != std::string_view::npos`,
				macros[field.Name], name))
			continue
		}
		var forms []string
		for parameter := range field.Type.Ins() {
			forms = append(forms, map[bool]string{true: "4", false: "0"}[parameter.Kind() == reflect.Int32])
		}
		claims = append(claims, fmt.Sprintf("std::is_same_v<decltype(forms(%s)), Forms<%s>>",
			name, strings.Join(forms, ", ")))
	}
	compiler := exec.Command("g++", append(strings.Fields(string(flags)), "-std=c++20", "-fsyntax-only", "-xc++", "-")...)
	compiler.Stdin = strings.NewReader(prelude + "static_assert(" + strings.Join(claims, ");\nstatic_assert(") + ");\n")
	if output, err := compiler.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, output)
	}
}
