package kernel

import (
	"reflect"
	"strings"
)

// Kernel is a pointer to one of this package's kernel structs. The `use` tag of each tensor field
// says what the kernel does with it:
//
//	read      reads it
//	write     overwrites it
//	add       overwrites it, or adds to it if [Frame.AddsTo] says so
//	update    reads and writes it
//	optional  (after write or add) skips the work if the field is nil
//
// An input that a kernel's comment calls optional may be nil too.
type Kernel any

// Operand is one tensor field of a kernel.
type Operand struct {
	Field                                  **Tensor
	Reads, Writes, CanAccumulate, Optional bool
}

// Tensor returns the tensor in the field.
func (o Operand) Tensor() *Tensor { return *o.Field }

// Operands lists the tensors of a kernel. Those of a [Loop] are those of its body.
func Operands(k Kernel) []Operand {
	var operands []Operand
	if loop, ok := k.(*Loop); ok {
		for _, inner := range loop.Body {
			operands = append(operands, Operands(inner)...)
		}
		return operands
	}
	value := reflect.ValueOf(k).Elem()
	for _, field := range reflect.VisibleFields(value.Type()) {
		use, option, _ := strings.Cut(field.Tag.Get("use"), ",")
		if use == "" {
			continue
		}
		switch operand := value.FieldByIndex(field.Index); {
		case operand.IsNil():
		case use == "kernel":
			operands = append(operands, Operands(operand.Interface())...)
		default:
			operands = append(operands, Operand{
				Field:         operand.Addr().Interface().(**Tensor),
				Reads:         use == "read" || use == "update",
				Writes:        use != "read",
				CanAccumulate: use == "add",
				Optional:      option == "optional",
			})
		}
	}
	return operands
}

// Name returns the name of a kernel's type.
func Name(k Kernel) string { return reflect.TypeOf(k).Elem().Name() }
