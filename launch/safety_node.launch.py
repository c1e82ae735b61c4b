"""safety_node for a stack's own Python launch files: include this, and pass the arguments."""

from pathlib import Path

from launch import LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, IncludeLaunchDescription, OpaqueFunction
from launch.launch_description_sources import AnyLaunchDescriptionSource
from launch.substitutions import LaunchConfiguration, PathJoinSubstitution
from launch_ros.actions import LifecycleNode
from launch_ros.substitutions import FindPackageShare

# Passed on only if given, so that a parameter file may set them instead.
PARAMETERS = {
    "model": "The ONNX model",
    "margins": "A margins file made with that model",
    "provider": "auto, cpu, cuda, tensorrt or webgpu",
    "transport": "auto, raw or compressed",
    "alpha": "Which risk of the file",
    "autostart": "false waits for a lifecycle manager; Nav2's needs bond_timeout: 0.0",
    "use_sim_time": "Follow /clock",
}
TOPICS = {
    "image": "/camera/image_raw",
    "camera_info": "/camera/camera_info",
    "depth": "depth",
    "odom": "odom",
}


def node(context: LaunchContext) -> list[LifecycleNode]:
    given = [name for name in PARAMETERS if LaunchConfiguration(name).perform(context)]
    # Of a missing file, launch itself would only warn.
    file = Path(LaunchConfiguration("params_file").perform(context)).resolve(strict=True)
    parameters = [
        str(file),
        *({name: LaunchConfiguration(name)} for name in given),
    ]
    return [
        LifecycleNode(
            package="cpod_ros",
            executable="safety_node",
            name=LaunchConfiguration("node_name"),
            namespace=LaunchConfiguration("namespace"),
            parameters=parameters,
            remappings=[(topic, LaunchConfiguration(topic)) for topic in TOPICS],
            output="screen",
        )
    ]


def generate_launch_description() -> LaunchDescription:
    share = FindPackageShare("cpod_ros")
    defaults = {
        **TOPICS,
        "node_name": "safety_node",
        "namespace": "",
        "params_file": PathJoinSubstitution([share, "config", "safety_node.yaml"]),
    }
    dds = AnyLaunchDescriptionSource(PathJoinSubstitution([share, "launch", "dds.launch.xml"]))
    return LaunchDescription(
        [
            *(
                DeclareLaunchArgument(n, default_value="", description=d)
                for n, d in PARAMETERS.items()
            ),
            *(DeclareLaunchArgument(name, default_value=value) for name, value in defaults.items()),
            IncludeLaunchDescription(dds),
            OpaqueFunction(function=node),
        ]
    )
