package scenario

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tuneloop/tuneloop/internal/input"
)

// This file reads the tables that have names: resources, tasks and stages.

// readBlock stores a block's entries in the knobs. Its keys lie under prefix, and
// explain improves the error for one that is not among them.
func (l *loader) readBlock(b *block, knobs []Knob, prefix string, explain func(key string) error) error {
	for _, e := range b.entries {
		err := l.assign(knobs, prefix, e)
		if err == nil {
			continue
		}
		if !has(knobs, e.key) {
			err = cmp.Or(explain(e.key), l.inASection(e.key, prefix), err)
		}
		return &lineError{e.line, prefix + e.key, err}
	}
	return nil
}

func has(knobs []Knob, key string) bool {
	return slices.ContainsFunc(knobs, func(k Knob) bool { return strings.EqualFold(k.Key, key) })
}

// inASection is the error for a key that belongs in a section, or nil.
func (l *loader) inASection(key, prefix string) error {
	noun, _, _ := strings.Cut(prefix, ".")
	for _, k := range l.s.serviceKnobs() {
		if table, name, _ := strings.Cut(k.Key, "."); strings.EqualFold(name, key) {
			return fmt.Errorf("not a %s's key; it goes under [%s]", noun, table)
		}
	}
	return nil
}

// readName stores the name of the last of some blocks, which no earlier one may have.
// earlier finds that one's index.
func readName(blocks []*block, table string, name *string, earlier func(string) int) error {
	b := blocks[len(blocks)-1]
	e, given := b.lookUp("name")
	if !given {
		return nil
	}
	if first := earlier(e.text); first >= 0 {
		noun := table[strings.LastIndex(table, ".")+1:]
		return &lineError{e.line, table + ".name", fmt.Errorf("duplicate %s %s, first at line %d; give each %[1]s its own name", noun, input.Quote(e.text), blocks[first].line)}
	}
	if err := setTyped(nameValue(name), e); err != nil {
		return &lineError{e.line, table + "." + e.key, err}
	}
	return nil
}

// prefix is what comes before the keys of a table with that name, which may be missing.
func prefix(table, name string) string {
	if name == "" {
		return table + "."
	}
	return table + "." + name + "."
}

func tooMany(b *block, table, holder string, most int) error {
	return &lineError{b.line, table, fmt.Errorf("too many; %s may have up to %d", holder, most)}
}

func (l *loader) readResources(blocks []*block) error {
	if len(blocks) > MaxResources {
		return tooMany(blocks[MaxResources], "resource", "a scenario", MaxResources)
	}
	for i, b := range blocks {
		r := NewResource("")
		if err := readName(blocks[:i+1], "resource", &r.Name, l.s.resourceIndex); err != nil {
			return err
		}
		if err := l.readBlock(b, l.s.resourceTable(&r), prefix("resource", r.Name), func(string) error { return nil }); err != nil {
			return err
		}
		switch NameKey(r.Name) {
		case "":
			return &lineError{b.line, "resource.name", errors.New(`missing; give each resource one, like name = "db"`)}
		case none:
			return &lineError{b.line, "resource.name", errors.New(`"none" means no resource; choose another name`)}
		}
		l.s.Resources = append(l.s.Resources, r)
	}
	return nil
}

func (l *loader) readTasks(blocks []*block) error {
	if len(blocks) == 0 {
		return &lineError{1, "task", errors.New(`missing; add at least one [[task]] with a name`)}
	}
	if len(blocks) > MaxTasks {
		return tooMany(blocks[MaxTasks], "task", "a scenario", MaxTasks)
	}
	room := MaxAllStages
	for i, b := range blocks {
		task := NewTask("")
		if err := readName(blocks[:i+1], "task", &task.Name, l.s.taskIndex); err != nil {
			return err
		}
		table := prefix("task", task.Name) + "stage"
		if len(b.stages) > MaxStages {
			return tooMany(b.stages[MaxStages], table, "a task", MaxStages)
		}
		if len(b.stages) > room {
			return tooMany(b.stages[room], table, "all tasks together", MaxAllStages)
		}
		room -= len(b.stages)
		if err := l.readTask(b, &task, table); err != nil {
			return err
		}
		l.s.Tasks = append(l.s.Tasks, task)
	}
	return nil
}

func (l *loader) readTask(b *block, task *Task, stageTable string) error {
	for i := range b.stages {
		if err := l.readStage(b.stages[:i+1], task, stageTable); err != nil {
			return err
		}
	}
	explain := func(key string) error {
		switch {
		case within(key, "stage"):
			return needsDoubleBrackets("task.stage")
		case !has(l.s.stageKnobs(new(Stage)), key):
			return nil
		case len(task.Stages) > 0:
			return fmt.Errorf("a task with stages has no %s of its own; move it to one of its [[task.stage]] tables", strings.ToLower(key))
		}
		return errors.New("this is a stage's key; put it, and the task's work, under [[task.stage]]")
	}
	if err := l.readBlock(b, l.s.taskTable(task), prefix("task", task.Name), explain); err != nil {
		return err
	}
	if strings.TrimSpace(task.Name) == "" {
		return &lineError{b.line, "task.name", errors.New(`missing; give each task one, like name = "report"`)}
	}
	return nil
}

// readStage adds the last of the blocks to the task.
func (l *loader) readStage(blocks []*block, task *Task, table string) error {
	b, stage := blocks[len(blocks)-1], NewStage("")
	if err := readName(blocks, table, &stage.Name, task.StageIndex); err != nil {
		return err
	}
	if n, err := strconv.Atoi(stage.Name); err == nil && n != len(blocks) {
		e, _ := b.lookUp("name")
		return &lineError{e.line, table + ".name", errors.New("a number stands for a stage's position; use a word")}
	}
	explain := func(key string) error {
		if has(l.s.taskKnobs(new(Task)), key) {
			return errors.New("this is a task's key; move it above the task's first [[task.stage]]")
		}
		return nil
	}
	task.Stages = append(task.Stages, stage)
	last := len(task.Stages) - 1
	return l.readBlock(b, l.s.stageTable(&task.Stages[last]), prefix(table, task.StageID(last)), explain)
}
