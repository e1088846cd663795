// Package check_test reads the Compose file and the Kubernetes manifests with those projects' own libraries. It is a
// module of its own, so that no game depends on them.
package check_test

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/compose-spec/compose-go/v2/loader"
	"github.com/compose-spec/compose-go/v2/types"
	apps "k8s.io/api/apps/v1"
	core "k8s.io/api/core/v1"
	networking "k8s.io/api/networking/v1"
	policy "k8s.io/api/policy/v1"
	meta "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/json"
	"sigs.k8s.io/yaml"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestComposeFileLoadsAndEachNodeAdvertisesItsOwnPort(t *testing.T) {
	project, err := loader.LoadWithContext(t.Context(), types.ConfigDetails{
		WorkingDir: "..", ConfigFiles: []types.ConfigFile{{Filename: "../compose.yaml"}},
		Environment: types.Mapping{"POSTGRES_PASSWORD": "password", "ADMIN_TOKEN": "token"},
	}, func(o *loader.Options) { o.SetProjectName("game", true) })
	must(t, err)
	addresses := map[string]bool{}
	for name, service := range project.Services {
		if address := service.Environment["ORRERY_ADVERTISE"]; address != nil {
			addresses[*address] = true
			for _, protocol := range []string{"tcp", "udp"} {
				if !slices.ContainsFunc(service.Ports, func(p types.ServicePortConfig) bool {
					return p.Protocol == protocol && p.Target == 7777 && strings.HasSuffix(*address, ":"+p.Published)
				}) {
					t.Errorf("%s advertises %s, and does not publish that for %s", name, *address, protocol)
				}
			}
		}
	}
	if len(addresses) != 3 {
		t.Errorf("the nodes advertise %v", addresses)
	}
}

// manifests decodes every document as the API server does with strict validation, by kind and name.
func manifests(t *testing.T) map[string]any {
	text, err := os.ReadFile("../kubernetes.yaml")
	must(t, err)
	objects := map[string]any{}
	for document := range strings.SplitSeq(string(text), "\n---\n") {
		var head meta.PartialObjectMetadata
		must(t, yaml.Unmarshal([]byte(document), &head))
		object := map[string]any{
			"apps/v1 StatefulSet": &apps.StatefulSet{}, "apps/v1 Deployment": &apps.Deployment{}, "v1 Service": &core.Service{},
			"policy/v1 PodDisruptionBudget": &policy.PodDisruptionBudget{},
			"networking.k8s.io/v1 Ingress":  &networking.Ingress{}, "networking.k8s.io/v1 NetworkPolicy": &networking.NetworkPolicy{},
		}[head.APIVersion+" "+head.Kind]
		if object == nil {
			t.Fatalf("%s is of the unknown kind %s %s", head.Name, head.APIVersion, head.Kind)
		}
		data, err := yaml.YAMLToJSONStrict([]byte(document))
		must(t, err)
		if mistakes, err := json.UnmarshalStrict(data, object); err != nil || len(mistakes) > 0 {
			t.Fatalf("%s %s: %v %v", head.Kind, head.Name, err, mistakes)
		}
		objects[head.Kind+"/"+head.Name] = object
	}
	return objects
}

func TestManifestsDecodeAndLeadEachAdvertisedNameToItsOwnPod(t *testing.T) {
	objects := manifests(t)
	set, ingress := objects["StatefulSet/game"].(*apps.StatefulSet), objects["Ingress/game"].(*networking.Ingress)
	container := set.Spec.Template.Spec.Containers[0]
	_, advertised, _ := strings.Cut(strings.Join(container.Args, " "), "--advertise=https://")
	advertised, _, _ = strings.Cut(advertised, " ")
	for i := range *set.Spec.Replicas {
		pod := fmt.Sprint(set.Name, "-", i)
		host := strings.ReplaceAll(advertised, "$(POD)", pod)
		rule := slices.IndexFunc(ingress.Spec.Rules, func(r networking.IngressRule) bool { return r.Host == host })
		if rule < 0 {
			t.Fatalf("the Ingress has no rule for %q", host)
		}
		backend := ingress.Spec.Rules[rule].HTTP.Paths[0].Backend.Service
		service, exists := objects["Service/"+backend.Name].(*core.Service)
		if !exists || !maps.Equal(service.Spec.Selector, map[string]string{apps.StatefulSetPodNameLabel: pod}) {
			t.Fatalf("%s leads to %s, which is not a Service of %s alone", host, backend.Name, pod)
		}
		if port := service.Spec.Ports[0]; port.Name != backend.Port.Name || port.TargetPort.StrVal != container.Ports[0].Name {
			t.Errorf("%s does not lead to the container's port", host)
		}
		if !service.Spec.PublishNotReadyAddresses {
			t.Errorf("%s could not be reached while it drains", pod)
		}
	}
	selector, err := meta.LabelSelectorAsSelector(set.Spec.Selector)
	must(t, err)
	if !selector.Matches(labels.Set(set.Spec.Template.Labels)) {
		t.Error("the StatefulSet does not select its own pods")
	}
}

func TestIngressIsOfferedNoUDPAndPublishesNoConsole(t *testing.T) {
	objects := manifests(t)
	if args := objects["StatefulSet/game"].(*apps.StatefulSet).Spec.Template.Spec.Containers[0].Args; !slices.Contains(args, "--udp=off") {
		t.Errorf("clients would be offered a UDP port that they cannot reach: %v", args)
	}
	for _, rule := range objects["Ingress/game"].(*networking.Ingress).Spec.Rules {
		var closed []string
		for _, path := range rule.HTTP.Paths {
			if objects["Service/"+path.Backend.Service.Name].(*core.Service).Spec.Selector == nil {
				closed = append(closed, path.Path)
			}
		}
		if !slices.Equal(closed, []string{"/orrery/admin", "/metrics"}) {
			t.Errorf("%s closes only %v", rule.Host, closed)
		}
	}
}
