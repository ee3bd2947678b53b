package team

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/tolk-mt/tolk/internal/collective"
	"github.com/tolk-mt/tolk/internal/engine"
	"github.com/tolk-mt/tolk/internal/engine/kernel"
)

// Engine returns the leader's choice of device.
func (t *Team) Engine() engine.Options { return t.options.Engine }

// Device returns the leader's linked device, which closing leaves open.
func (t *Team) Device() engine.Device { return lent{t.device} }

type lent struct{ engine.Device }

func (lent) Close() error { return nil }

// String says how many ranks and machines there are.
func (t *Team) String() string {
	if machines := t.group.Machines(); machines > 1 {
		return fmt.Sprintf("%d ranks on %d machines", t.Size(), machines)
	}
	return fmt.Sprintf("%d ranks on this machine", t.Size())
}

// connect opens and links the devices. Linking waits for every rank, so all else is checked before it.
func (t *Team) connect() error {
	replies, err := t.all(openDevice{})
	if err != nil {
		return err
	}
	remedies := []string{
		"give all ranks the same tolk", "give all ranks the same command", "choose the same --device and --precision for all",
	}
	for rank, r := range replies {
		for i, own := range replies[collective.Leader].Lines {
			if r.Lines[i] != own {
				return fmt.Errorf("%s has %s, but %s has %s; %s",
					t.group.Describe(collective.Leader), own, t.group.Describe(rank), r.Lines[i], remedies[i])
			}
		}
	}
	var link linkDevices
	if linker, ok := t.device.(kernel.Linker); ok {
		if link.ID, err = linker.NewLinkID(); err != nil {
			return err
		}
	}
	_, err = t.all(link)
	return err
}

// openDevice replies with what all ranks must have in common.
type openDevice struct{}

func (openDevice) carryOut(m *member) (r reply, err error) {
	o := &m.options.Engine
	if o.Threads = cmp.Or(o.Threads, m.group.Threads); m.group.Rank != collective.Leader {
		o.Notice = nil
	}
	if o.Device, err = engine.OneOf(o.Device, m.group.Local, m.group.OnHost); err != nil {
		return r, err
	}
	if m.device, err = engine.Open(*o); err != nil {
		return r, err
	}
	kind, build := "a CPU", runtime.GOARCH
	if linker, ok := m.device.(kernel.Linker); ok {
		kind, err = linker.LinkKind()
	}
	if info, ok := debug.ReadBuildInfo(); ok {
		build = info.Main.Version + " for " + build
	}
	return reply{Lines: []string{"tolk " + build, fmt.Sprintf("the command %q", m.options.Job), kind}}, err
}

type linkDevices struct{ ID []byte }

func (o linkDevices) carryOut(m *member) (r reply, err error) {
	m.link = collective.HostLink{Group: m.group}
	if linker, ok := m.device.(kernel.Linker); ok {
		m.link, err = linker.Link(o.ID, m.group.Rank, m.group.Size, m.group.Abort)
		m.must(err)
	}
	return r, nil
}

type dismiss struct{}

func (dismiss) carryOut(m *member) (r reply, err error) {
	if m.device != nil {
		err = m.device.Close()
	}
	return r, err
}
