package config

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/eksaudit/eksaudit/internal/model/lists"
)

// An alias repeats a whole section, so a small file can stand for a huge configuration. The library's
// guard against that does not apply to a tree that its caller walks, and does not count bytes.
const (
	maxValues    = 100_000
	maxValueText = maxFileSize
	// maxKeyText is above any cluster's name. Each value's path repeats the keys above it.
	maxKeyText = 256
)

// keyLines holds the line of every key that a file sets, by path: "notify.emails[1]".
type keyLines map[string]int

// decoder walks the tree itself because the library's errors name Go types and not keys.
type decoder struct {
	lines keyLines
	// values and text count what has been read, again for each alias that repeats it.
	values, text int
}

// read follows an alias, and counts the node against the limits.
func (d *decoder) read(node *yaml.Node) (*yaml.Node, *mistake) {
	line := node.Line
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	d.values, d.text = d.values+1, d.text+len(node.Value)
	if d.values > maxValues || d.text > maxValueText {
		return nil, mistakeAt(line, "the file holds over %d keys and values, or over %d MiB, once its aliases are expanded",
			maxValues, maxValueText>>20)
	}
	return node, nil
}

// decode fills target from node. A key without a value keeps its default.
func (d *decoder) decode(node *yaml.Node, path string, target reflect.Value) *mistake {
	node, bad := d.read(node)
	if bad != nil || isNull(node) {
		return bad
	}
	if target.Kind() == reflect.Pointer {
		target.Set(reflect.New(target.Type().Elem()))
		target = target.Elem()
	}
	switch target.Kind() {
	case reflect.Struct:
		return d.decodeSection(node, path, target)
	case reflect.Map:
		return d.decodeMap(node, path, target)
	case reflect.Slice:
		return d.decodeList(node, path, target)
	default:
		return decodeScalar(node, path, target)
	}
}

func (d *decoder) decodeSection(node *yaml.Node, path string, target reflect.Value) *mistake {
	known, setBy := keysOf(target.Type()), map[int]*yaml.Node{}
	return d.eachKey(node, path, func(key, value *yaml.Node, keyPath string) *mistake {
		field := slices.Index(known, currentKey(key.Value))
		first := setBy[field]
		setBy[field] = key
		switch {
		case field < 0:
			return unknownKey(key, path, known)
		case first != nil:
			return mistakeAt(key.Line, "%s repeats %s on line %d; keep only %s", keyPath, first.Value, first.Line, known[field])
		case target.Type() == reflect.TypeFor[Suppression]():
			return d.decodeRequired(key, value, keyPath, target.Field(field))
		}
		return d.decode(value, keyPath, target.Field(field))
	})
}

// decodeRequired reads a key of a suppression. It has no default: left out, it would match everything.
func (d *decoder) decodeRequired(key, value *yaml.Node, path string, target reflect.Value) *mistake {
	value, bad := d.read(value)
	switch {
	case bad != nil:
		return bad
	case key.Value == "cluster" && clusterName.MatchString(value.Value): // EKS accepts the name null.
	case isNull(value), value.Kind == yaml.ScalarNode && strings.TrimSpace(value.Value) == "":
		return mistakeAt(key.Line, "%s is blank or null; give it a value", path)
	}
	return decodeScalar(value, path, target)
}

func (d *decoder) decodeMap(node *yaml.Node, path string, target reflect.Value) *mistake {
	target.Set(reflect.MakeMap(target.Type()))
	return d.eachKey(node, path, func(key, value *yaml.Node, keyPath string) *mistake {
		entry := reflect.New(target.Type().Elem()).Elem()
		bad := d.decode(value, keyPath, entry)
		target.SetMapIndex(reflect.ValueOf(key.Value), entry)
		return bad
	})
}

// eachKey visits a section's own keys, and then those that its merge key (<<) adds. The first to
// set a key wins.
func (d *decoder) eachKey(node *yaml.Node, path string, visit func(key, value *yaml.Node, keyPath string) *mistake) *mistake {
	section, bad := d.read(node)
	if bad != nil {
		return bad
	}
	if section.Kind != yaml.MappingNode {
		return wrongType(section, path, `"key: value" lines`)
	}
	var merged []*yaml.Node
	own := map[string]int{}
	for pair := range slices.Chunk(section.Content, 2) {
		key, value, keyPath := pair[0], pair[1], childPath(path, pair[0].Value)
		if key.Kind != yaml.ScalarNode || len(key.Value) > maxKeyText {
			return mistakeAt(key.Line, "a key must be a word, not %s", describe(key))
		}
		if first, seen := own[key.Value]; seen {
			return mistakeAt(key.Line, "duplicate key %q, first set on line %d", keyPath, first)
		}
		if _, bad := d.read(key); bad != nil {
			return bad
		}
		own[key.Value] = key.Line
		switch _, overridden := d.lines[keyPath]; {
		case key.ShortTag() == "!!merge" && value.Kind == yaml.SequenceNode:
			merged = value.Content
		case key.ShortTag() == "!!merge":
			merged = pair[1:]
		case !overridden:
			d.lines[keyPath] = key.Line
			if bad := visit(key, value, keyPath); bad != nil {
				return bad
			}
		}
	}
	for _, source := range merged {
		if bad := d.eachKey(source, path, visit); bad != nil {
			return bad
		}
	}
	return nil
}

func (d *decoder) decodeList(node *yaml.Node, path string, target reflect.Value) *mistake {
	if node.Kind != yaml.SequenceNode {
		return wrongType(node, path, "a list, as in [one, two]")
	}
	// An empty list stays nil, as it comes back from the table, or the settings would seem to change at each audit.
	if len(node.Content) > 0 {
		target.Set(reflect.MakeSlice(target.Type(), len(node.Content), len(node.Content)))
	}
	for i, item := range node.Content {
		if isNull(item) {
			return mistakeAt(item.Line, "%s has a blank item; fill it in or remove it", printable(path))
		}
		d.lines[itemPath(path, i)] = item.Line
		if bad := d.decode(item, itemPath(path, i), target.Index(i)); bad != nil {
			return bad
		}
	}
	return nil
}

// decodeScalar takes text and numbers as they were typed. To YAML, 0123 is octal and 1.30 is 1.3.
func decodeScalar(node *yaml.Node, path string, target reflect.Value) *mistake {
	var err error
	switch value := target.Addr().Interface().(type) {
	case *time.Duration:
		if *value, err = time.ParseDuration(node.Value); err != nil {
			return wrongType(node, path, "a duration with a unit, such as 30s, 10m or 1h")
		}
		if *value < 0 {
			return wrongType(node, path, "zero or more")
		}
	case *bool:
		if node.Kind != yaml.ScalarNode || node.Decode(value) != nil {
			return wrongType(node, path, "true or false")
		}
	case *int:
		if *value, err = strconv.Atoi(node.Value); err != nil {
			return wrongType(node, path, "a whole number")
		}
	default:
		if node.Kind != yaml.ScalarNode {
			return wrongType(node, path, "a single value")
		}
		target.SetString(node.Value)
	}
	return nil
}

func isNull(node *yaml.Node) bool { return node.Kind == yaml.ScalarNode && node.ShortTag() == "!!null" }

func childPath(path, key string) string { return strings.TrimPrefix(path+"."+key, ".") }

func itemPath(path string, i int) string { return fmt.Sprintf("%s[%d]", path, i) }

// keysOf lists a section's keys in the order of its fields.
func keysOf(section reflect.Type) []string {
	return lists.Map(reflect.VisibleFields(section), func(field reflect.StructField) string { return currentKey(field.Tag.Get("yaml")) })
}

// renamedKeys gives the name that replaced a released key. A file may use either.
var renamedKeys = map[string]string{"sightings": "confirmAfter", "busySightings": "busyConfirmAfter"}

func currentKey(key string) string { return cmp.Or(renamedKeys[key], key) }
