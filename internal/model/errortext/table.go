package errortext

// The faults that share a symptom, the commonest first.
const (
	noJoin = "network.way-out network.node-to-api template.bootstrap access.node-role iam.node-join network.endpoint-missing network.allow-list " +
		"network.vpc-dns network.acl iam.role-trust template.node-label iam.node-image-pull iam.cni network.dhcp-options network.endpoint-refuses " +
		"access.aws-auth template.version-skew"
	noWayOut     = "network.way-out network.endpoint-missing network.endpoint-refuses network.acl"
	noAPI        = "network.node-to-api network.allow-list network.way-out network.acl network.dead-route"
	noWebhook    = "network.webhook network.api-to-node-443 network.acl network.webhook-service"
	noCNI        = "network.no-cni iam.cni iam.node-image-pull network.way-out network.node-to-api"
	noAddress    = "capacity.subnet-exhausted iam.cni network.eni-config capacity.subnet-low"
	noSubnets    = "loadbalancer.no-role-tags loadbalancer.subnet-discovery loadbalancer.tag-deleted loadbalancer.wrong-vpc"
	noCredential = "identity.metadata-hops identity.pods-need-restart identity.no-agent identity.service-account-trust iam.role-gone iam.role-trust"
	noSignIn     = "access.no-admin access.useless-entry access.aws-auth"
	denied       = "iam.addon calls.write-denied calls.read-denied iam.scp identity.pods-need-restart"
	badKey       = "template.volume-key template.karpenter-key"
)

// table holds the errors that the checks' faults give. Case, spaces and punctuation do not count.
var table = []knownError{
	// Nodes that do not join
	{kind, "Instances failed to join the kubernetes cluster | failed to join the cluster | NodeCreationFailure | timed out ... nodes to join the cluster | " +
		"Node not registered with cluster", noJoin},
	{cause, "Unhealthy nodes in the kubernetes cluster", noCNI},
	{kind, "cni plugin not initialized | cni config uninitialized | NetworkPluginNotReady | no networks found in /etc/cni/net.d", noCNI},
	{symptom, "NotReady | Kubelet stopped posting node status", "network.node-to-api access.node-role network.no-cni network.allow-list iam.node-image-pull access.aws-auth iam.role-gone iam.role-trust"},
	{kind, "Unable to register node", "access.node-role network.node-to-api network.allow-list access.aws-auth"},
	{cause, "Unable to register node ... Unauthorized | kubelet ... Unauthorized | Failed to ensure lease exists ... Unauthorized", "access.node-role access.aws-auth iam.role-gone"},
	{cause, "Unable to register node ... i/o timeout | :443/api/v1/nodes ... i/o timeout | Failed to connect to apiserver", noAPI},
	{kind, `node "" not found | Error getting node ... not found`, "network.vpc-dns access.node-role network.node-to-api network.dhcp-options iam.node-join"},
	{kind, "could not init cloud provider | error listing AWS instances", "network.way-out network.endpoint-missing iam.node-join iam.role-trust"},
	{kind, "no such host", "network.vpc-dns network.dhcp-options network.endpoint-missing"},
	{kind, "nodeadm ... missing in cluster configuration | no config in chain | bootstrap.sh has been removed", "template.bootstrap template.karpenter-image"},
	{kind, "ClusterUnreachable", "health.issue health.secrets-key network.resource-gone"},
	{cause, "labels specified with --node-labels", "template.node-label"},
	{cause, "Unhandled unknown content-type (application/node.eks.aws)", "template.karpenter-image template.bootstrap"},
	{kind, "node.cloudprovider.kubernetes.io/uninitialized", "iam.cluster-role iam.role-trust"},
	{cause, "IamNodeRoleNotFound | IamRoleNotFound | IamInstanceProfileNotFound | Invalid IAM Instance Profile", "iam.role-gone"},

	// Launches
	{cause, "User data was not in the MIME multipart format", "template.user-data-format"},
	{kind, "Ec2LaunchTemplateInvalidConfiguration", "template.user-data-format template.forbidden-field template.resource-gone"},
	{cause, "does not match the architecture | is not a valid instance type for requested amiType", "template.architecture"},
	{cause, "is not supported in your requested Availability Zone", "template.type-not-offered"},
	{cause, "The key pair ... does not exist | InvalidKeyPair.NotFound | InvalidAMIID.NotFound | The image id ... does not exist | Ec2LaunchTemplateNotFound | " +
		"InvalidLaunchTemplateId.NotFound | InvalidLaunchTemplateName.NotFound", "template.resource-gone"},
	{cause, "The security group ... does not exist | InvalidGroup.NotFound | SecurityGroupNotFound", "template.resource-gone network.resource-gone"},
	{cause, "InvalidSubnetID.NotFound | The subnet ID ... does not exist | SubnetNotFound", "network.resource-gone"},
	{cause, "InvalidKMSKey.InvalidState | KMS key provided is in an incorrect state | Client error on launch", badKey},
	{kind, "AsgInstanceLaunchFailures | Could not launch On-Demand Instances | Could not launch Spot Instances",
		"template.type-not-offered template.resource-gone template.volume-key capacity.subnet-exhausted iam.scp health.issue"},
	{kind, "You must use a valid fully-formed launch template | The requested configuration is currently not supported",
		"template.type-not-offered template.architecture template.resource-gone"},
	{cause, "Ec2SubnetInvalidConfiguration | does not automatically assign public IP", "network.way-out"},
	{cause, "InvalidParameterException ... launch template", "template.forbidden-field calls.node-group-rejected template.resource-gone"},
	{symptom, "InvalidParameterException | creating EKS Node Group", "calls.node-group-rejected template.forbidden-field"},
	{cause, "SubnetSelector did not match any Subnets | SecurityGroupSelector did not match any SecurityGroups | no subnets matched selector | SubnetsNotFound | SecurityGroupsNotFound | " +
		"no security groups exist given constraints", "template.node-class"},
	{cause, "AMISelector did not match any AMIs | failed to discover any AMIs", "template.karpenter-image iam.addon"},
	{kind, "NodeClassNotReady", "template.node-class template.karpenter-image iam.addon"},

	// Time-outs
	{cause, ":10250: i/o timeout | :10250: connect: connection timed out", "network.api-to-kubelet network.acl network.dead-route"},
	{kind, "error dialing backend ... timeout | Failed to scrape node ... deadline exceeded | Failed to scrape node ... timeout", "network.api-to-kubelet network.acl"},
	{kind, "failed calling webhook | failed calling admission webhook | conversion webhook for ... failed", noWebhook},
	{cause, "failed calling webhook ... context deadline exceeded | failed calling webhook ... i/o timeout | failed calling webhook ... Client.Timeout exceeded", noWebhook},
	{cause, "no endpoints available for service | failed calling webhook ... service ... not found | Address is not allowed", "network.webhook-service"},
	{kind, "FailedDiscoveryCheck | failing or missing response from | unable to retrieve the complete list of server APIs | " +
		" Metrics API not available | metrics.k8s.io ... unable to handle the request | unable to handle the request ... metrics.k8s.io", noWebhook},
	{cause, ":53: i/o timeout | no servers could be reached", "network.dns network.acl capacity.no-node-for-coredns"},
	{kind, "Temporary failure in name resolution | EAI_AGAIN | nslookup: can't resolve | Could not resolve host | UnknownHostException", "network.dns capacity.no-node-for-coredns network.vpc-dns"},
	{kind, ":443: i/o timeout | :443: connect: connection timed out | Connect timeout on endpoint URL | Could not connect to the endpoint URL | " +
		"amazonaws.com ... Client.Timeout exceeded | amazonaws.com ... connect timed out", noWayOut + " network.node-to-api network.allow-list"},
	{cause, "172.20.0.1:443: i/o timeout | 10.100.0.1:443: i/o timeout", noAPI},
	{cause, "because no VPC endpoint policy allows | explicit deny in a VPC endpoint policy", "network.endpoint-refuses"},

	// Pods
	{kind, "ImagePullBackOff | ErrImagePull | Failed to pull image", "iam.node-image-pull " + noWayOut + " iam.pull-through-cache"},
	{cause, "no basic auth credentials | dkr.ecr ... 403 Forbidden | dkr.ecr ... 401 Unauthorized | not authorized to perform: ecr:",
		"iam.node-image-pull network.endpoint-missing network.endpoint-refuses iam.pull-through-cache"},
	{cause, "ErrImagePull ... not found | Failed to pull image ... dkr.ecr ... not found | ecr:BatchImportUpstreamImage", "iam.pull-through-cache"},
	{cause, "Failed to pull image ... i/o timeout | ErrImagePull ... i/o timeout | Failed to pull image ... TLS handshake timeout", noWayOut},
	{kind, "failed to assign an IP address to container", noAddress},
	{cause, "InsufficientFreeAddresses | not enough free addresses | InsufficientCidrBlocks | does not have enough free addresses | " +
		"Not enough IP space available", "capacity.subnet-exhausted capacity.subnet-low"},
	{cause, "eniconfig is not available | ENIConfig.crd.k8s.amazonaws.com ... not found", "network.eni-config"},
	{kind, "aws-node ... CrashLoopBackOff | failed to connect service :50051 | 127.0.0.1:50051 | waiting for IPAM",
		"iam.cni network.node-to-api network.way-out network.endpoint-missing network.endpoint-refuses network.eni-config"},
	{kind, "no nodes available to schedule pods", "capacity.auto-mode-off capacity.no-node-for-coredns"},
	{kind, "had untolerated taint | that the pod didn't tolerate | InsufficientNumberOfReplicas", "capacity.no-node-for-coredns health.issue"},
	{kind, "pod didn't trigger scale-up | No expansion options | no node group config", "capacity.autoscaler-tags iam.addon"},
	{cause, "PodEvictionFailure | would violate the pod's disruption budget", "capacity.budget-blocks-drain health.update-failed"},
	{cause, "NonExistentQueue | The specified queue does not exist", "capacity.karpenter-queue"},

	// Signing in
	{cause, "You must be logged in to the server | the server has asked for the client to provide credentials | " +
		"have access to Kubernetes objects", noSignIn},
	{symptom, "Error: Unauthorized | (Unauthorized) | Kubernetes cluster unreachable", noSignIn + " access.node-role"},
	{kind, "Error from server (Forbidden) | is forbidden: User", "access.useless-entry access.no-admin access.aws-auth"},
	{cause, `is forbidden: User "system:node:`, "access.node-role access.aws-auth network.vpc-dns"},
	{cause, "access entry resource is already in use", "calls.access-entry-conflict"},

	// Credentials
	{cause, "Not authorized to perform sts:AssumeRoleWithWebIdentity", "identity.service-account-trust iam.role-gone identity.oidc-provider"},
	{cause, "No OpenIDConnect provider found | Incorrect token audience", "identity.oidc-provider"},
	{kind, "WebIdentityErr | InvalidIdentityToken | AssumeRoleWithWebIdentity", "identity.service-account-trust identity.oidc-provider network.endpoint-missing"},
	{cause, "only loopback hosts are allowed | 169.254.170.23 is not a valid | Unsupported host '169.254.170.23'", "identity.addon-version"},
	{cause, "169.254.170.23:80: i/o timeout | 169.254.170.23:80: connect | 169.254.170.23 ... timed out | timeout ... 169.254.170.23", "identity.no-agent"},
	{cause, "EKS does not have permissions to assume the associated role", "identity.pod-identity-trust"},
	{cause, "eks-auth:AssumeRoleForPodIdentity", "iam.node-pod-identity"},
	{cause, "no EC2 IMDS role found", noCredential},
	{kind, "NoCredentialProviders | Unable to locate credentials | Could not load credentials from any providers | Unable to load credentials | " +
		"Unable to load AWS credentials | Missing credentials in config", noCredential},
	{cause, "EC2MetadataError | from EC2Metadata | from instance metadata | ec2imds: GetMetadata | 169.254.169.254 ... timeout", "identity.metadata-hops"},
	{symptom, "failed to refresh cached credentials", "identity.metadata-hops identity.service-account-trust iam.node-pod-identity identity.pod-identity-trust identity.no-agent"},

	// Denials
	{kind, "is not authorized to perform | UnauthorizedOperation | AccessDenied", denied},
	{symptom, "UnauthorizedOperation", "iam.addon iam.cni iam.node-join iam.auto-mode iam.cluster-role"},
	{symptom, "AccessDenied", "iam.role-trust"},
	{kind, "assumed-role/ ... /i-0 ... is not authorized to perform", "identity.pods-need-restart iam.addon identity.no-agent"},
	{kind, "not authorized to perform ... :Describe", "calls.read-denied"},
	{cause, "explicit deny in a service control policy | because no service control policy allows", "iam.scp"},
	{cause, "iam:CreateServiceLinkedRole | ServiceLinkedRoleCreationNotPermitted", "iam.linked-role"},
	{cause, "not authorized to perform: ec2:DescribeAccountAttributes | not authorized to perform: ec2:DescribeInternetGateways", "iam.cluster-load-balancing iam.addon"},
	{cause, "not authorized to perform: ec2:DescribeNetworkInterfaces | not authorized to perform: ec2:CreateNetworkInterface | " +
		"not authorized to perform: ec2:AssignPrivateIpAddresses | MissingIAMPermissions", "iam.cni"},
	{cause, "could not create volume in EC2: UnauthorizedOperation", "iam.addon"},

	// Load balancers
	{cause, "couldn't auto-discover subnets | unable to resolve at least one subnet | could not find any suitable subnets for creating the ELB | " +
		"failed to resolve 2 qualified subnet", noSubnets},
	{cause, "subnets count less than minimal required count | At least two subnets in two different Availability Zones | unable to discover at least one subnet", "loadbalancer.subnet-discovery"},
	{cause, "expect exactly one securityGroup tagged | Multiple tagged security groups found | Multiple untagged security groups found", "loadbalancer.tagged-groups"},
	{cause, "conflicting scheme | conflicting subnets | conflicting securityGroups", "loadbalancer.group-conflict"},
	{cause, "couldn't find all subnets | couldn't find all securityGroups | multiple subnets in same Availability Zone | TargetGroup port is empty", "loadbalancer.request"},
	{cause, "Availability Zone that is not enabled for the load balancer", "loadbalancer.target-zone"},
	{kind, "Target.Timeout | 504 Gateway Time-out | Target.FailedHealthChecks", "loadbalancer.targets network.acl"},
	{symptom, "SyncLoadBalancerFailed | Error syncing load balancer", "calls.load-balancer-failed iam.cluster-load-balancing loadbalancer.no-role-tags"},
	{symptom, "FailedDeployModel | Failed deploy model", "calls.load-balancer-failed iam.addon"},
	{symptom, "FailedBuildModel | Failed build model", "loadbalancer.request loadbalancer.subnet-discovery iam.addon"},

	// Storage
	{kind, "Waiting for a volume to be created | no storage class is set | storageclass.storage.k8s.io ... not found | unbound immediate PersistentVolumeClaims", "storage.claim-waits iam.addon"},
	{kind, "failed to provision volume | could not create volume", "iam.addon identity.metadata-hops identity.service-account-trust network.endpoint-missing storage.volume-key"},
	{symptom, "Unable to attach or mount volumes | Unable to mount volumes for pod", "storage.nfs-port storage.mount-target iam.addon"},
	{cause, "InvalidVolume.NotFound", "storage.volume-key"},
	{cause, "access denied by server while mounting", "storage.file-system-policy"},
	{cause, "Failed to resolve ... .efs. | No matching mount target in the az", "storage.mount-target network.vpc-dns"},
	{cause, "mount.nfs4: Connection timed out | mount.nfs: Connection timed out | Mount attempt ... failed due to timeout", "storage.nfs-port network.acl"},
	{kind, "MountVolume.SetUp failed ... DeadlineExceeded", "storage.nfs-port storage.mount-target"},

	// EKS's own reports
	{cause, "KmsKeyDisabled | KmsKeyMarkedForDeletion | KmsKeyNotFound | KmsGrantRevoked", "health.secrets-key"},
	{kind, "EKS Add-On ... timeout while waiting for state", "capacity.no-node-for-coredns health.issue iam.node-image-pull network.way-out"},
	{symptom, "DEGRADED | EKS ... CREATE_FAILED | state 'CREATE_FAILED'", "health.issue"},
	{symptom, "EKS ... update ... unexpected state 'Failed'", "health.update-failed"},
}

// lookAlikes hold a known error, but no check's fault gives them: Kubernetes's own users are not EKS's to admit.
var lookAlikes = []string{`is forbidden: User "system:serviceaccount:`, `is forbidden: User "system:anonymous"`}
